"""The change feed of pods."""

from wit_world.imports import pods

from ._cluster import Node, Pod, optional_node


class Placements:
    """Where every pod is, kept fresh by the change feed. A what-if never shows here."""

    def __init__(self) -> None:
        self._cursor = 0
        self.nodes: dict[Pod, Node | None] = {}
        """Each pod's node as of the last `sync`; `None` while it is pending."""

    def sync(self) -> set[Pod]:
        """Catches up with the cluster, and returns the pods that appeared, moved, were edited or are gone.

        Those that are gone are no longer in `nodes`, and cannot be read.
        """
        touched: set[Pod] = set()
        while True:
            page = pods.changes(self._cursor)
            self._cursor = page.cursor
            if page.reset:
                touched.update(self.nodes)
                self.nodes.clear()
            for pod in self.nodes.keys() & map(Pod, page.removed):
                del self.nodes[pod]
                touched.add(pod)
            placed = {Pod(placement.pod): optional_node(placement.node) for placement in page.changed}
            self.nodes.update(placed)
            touched.update(placed)
            if not page.more:
                return touched
