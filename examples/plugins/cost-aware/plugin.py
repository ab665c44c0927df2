"""Prefers the nodes on which a pod costs least.

A pod pays for the share of a node that it takes, by whichever resource it takes most of. The cheapest node scores 100,
one that costs twice as much scores 50, and one with no known price scores 0.
"""

from dataclasses import dataclass

from wasched import MAX_SCORE, SKIP, Cycle, Nodes, Plugin, Pod, Skip

INSTANCE_TYPE = "node.kubernetes.io/instance-type"


@dataclass
class CostAware(Plugin):
    prices: dict[str, float]
    """What an hour of each instance type costs on demand, in any one currency."""
    spot_label: str = "karpenter.sh/capacity-type"
    """The label whose value is `spot` on spot instances."""
    spot_discount: float = 0.6
    """How much of the price a spot instance saves."""

    def __post_init__(self) -> None:
        for instance_type, price in self.prices.items():
            if price <= 0:
                raise ValueError(f"prices: {instance_type} must cost more than 0")
        if not 0 <= self.spot_discount < 1:
            raise ValueError("spotDiscount must be at least 0 and less than 1")

    def score(self, cycle: Cycle, pod: Pod, nodes: Nodes) -> list[int] | Skip:
        prices = nodes.map_label(INSTANCE_TYPE, lambda name: self.prices.get(name or "", 0.0))
        rates = nodes.map_label(self.spot_label, lambda kind: 1 - self.spot_discount if kind == "spot" else 1.0)
        costs = [price * rate * share for price, rate, share in zip(prices, rates, shares(pod, nodes), strict=True)]
        cheapest = min((cost for cost in costs if cost), default=None)
        if cheapest is None:
            return SKIP
        return [round(MAX_SCORE * cheapest / cost) if cost else 0 for cost in costs]


def shares(pod: Pod, nodes: Nodes) -> list[float]:
    """For each node, the largest part of any of its resources that the pod would take, a pod slot included."""
    wanted = {**pod.nonzero_requests, "pods": 1}
    parts = [[amount / max(room, amount) for room in nodes.allocatable(name)] for name, amount in wanted.items()]
    return [max(of_node) for of_node in zip(*parts, strict=True)]
