#!/usr/bin/env python3
"""Builds the template of each guest language, soaks it within the default limits, and prints its cost as a table.

The template scores every node of a generated cluster once for each pod. Any fault ends the run with an error.
The binary comes from $WASCHED, or else from PATH; the toolchains from .tools/bin, or else from PATH.
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

Object = dict[str, Any]

LANGUAGES = ["rust", "c", "go", "python", "js"]
TOOLS = Path(__file__).resolve().parents[2] / ".tools" / "bin"

# Nothing filters, so every call sees every node.
CONFIG = """\
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
percentageOfNodesToScore: 100
profiles:
  - plugins:
      multiPoint:
        disabled: [{name: "*"}]
        enabled: [{name: PrioritySort}, {name: DefaultBinder}]
"""


def write_cluster(path: Path, nodes: int, pods: int) -> Path:
    def item(kind: str, name: str, labels: Object, **rest: Object) -> Object:
        return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "labels": labels}, **rest}

    room, spec = {"capacity": {"pods": str(pods)}}, {"containers": [{"name": "main", "image": "app"}]}
    items = [item("Node", f"node-{i}", {"tier": ("fast", "slow", "spare")[i % 3]}, status=room) for i in range(nodes)]
    items += [item("Pod", f"pod-{i}", {}, spec=spec) for i in range(pods)]
    path.write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": items}))
    return path


def wasched(cache: Path, *arguments: str | Path) -> tuple[bytes, float]:
    """Returns its output, and the CPU seconds that it and its children took."""
    environment = {**os.environ, "PATH": f"{TOOLS}{os.pathsep}{os.environ['PATH']}", "WASCHED_CACHE_DIR": str(cache)}
    command: list[str | Path] = [os.environ.get("WASCHED", "wasched"), *arguments]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return output, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def measure(language: str, work: Path, nodes: int, calls: int) -> str:
    project, component, cache = work / language, work / f"{language}.wasm", work / "cache"
    wasched(cache, "plugin", "new", project, "--lang", language)
    wasched(cache, "plugin", "build", project, "--out", component)

    def simulate(pods: int, *plugin: str) -> tuple[Any, float]:
        cluster = write_cluster(work / "cluster.json", nodes, pods)
        output, cpu = wasched(cache, "simulate", "-f", cluster, "--config", work / "config.yaml", "-o", "json", *plugin)
        return json.loads(output), cpu

    plugin = ("--plugin", f"Template={component}")
    simulate(1)  # The built-in plugins are compiled here, so that only the template is in the next run.
    compiling = simulate(1, *plugin)[1] - simulate(1, *plugin)[1]
    started = time.monotonic()
    report, cpu = simulate(calls, *plugin)
    # Calls are timed by the wall clock, so take out the part of it during which other programs had the processor.
    share = min(1.0, cpu / (time.monotonic() - started))
    [cost] = [entry for entry in report["plugins"] if entry["name"] == "Template"]
    if cost["faults"] or cost["calls"] < calls:
        sys.exit(f"{language} did not survive {calls} calls: {cost}")
    return (
        f"| {language} | {component.stat().st_size / 1024:,.0f} | {compiling:.2f} "
        f"| {cost['memoryBytes'] / 2**20:.1f} | {share * cost['seconds'] / cost['calls'] * 1e6:,.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("languages", nargs="*", default=LANGUAGES)
    parser.add_argument("--nodes", type=int, default=500)
    parser.add_argument("--calls", type=int, default=50_000)
    options = parser.parse_args()
    print("| Language | Size, KiB | Cold compile, CPU s | Memory, MiB | µs a call |\n|---|--:|--:|--:|--:|", flush=True)
    with tempfile.TemporaryDirectory() as work:
        Path(work, "config.yaml").write_text(CONFIG)
        for language in options.languages:
            print(measure(language, Path(work), options.nodes, options.calls), flush=True)


if __name__ == "__main__":
    main()
