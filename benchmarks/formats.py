"""Times `hostspread synth` on large generated files, and on each third-party sample beside the checkout."""

from collections import defaultdict
from pathlib import Path
from statistics import median

import yaml

from benchmarks.measure import hostspread, measure, options, print_results, print_table, run_once, workspace
from tests.support.entries import corpus_entries, synth_arguments

MACHINE = "-pflavor=m1.small", "-pimage=linux", "-pnetwork=private"


def manifests(count: int) -> list[dict[str, object]]:
    """A network, then groups of ten servers, each server with a port, a volume and an attachment."""

    def manifest(kind: str, name: str, **spec: object) -> dict[str, object]:
        envelope = {"apiVersion": "openstack.openmcf.org/v1", "kind": f"OpenStack{kind}"}
        return {**envelope, "metadata": {"name": name}, "spec": spec}

    def ref(name: str) -> object:
        return {"valueFrom": {"name": name}}

    made = [manifest("Network", "net"), manifest("Subnet", "net", networkId=ref("net"), cidr="10.0.0.0/16")]
    for number in range(count // 4):
        name, group = f"web-{number}", f"apart-{number // 10}"
        if number % 10 == 0:
            made.append(manifest("ServerGroup", group, policy="anti-affinity"))
        server = {"flavorName": "m1.small", "imageName": "linux", "networks": [{"port": ref(name)}]}
        made += [
            manifest("NetworkPort", name, networkId=ref("net")),
            manifest("Instance", name, serverGroupId=ref(group), **server),
            manifest("Volume", name, size=10),
            manifest("VolumeAttach", name, instanceId=ref(name), volumeId=ref(name)),
        ]
    return made[:count]


def deployments(count: int) -> list[dict[str, object]]:
    """The costliest shape for its size: each has one replica, and a server group of its own."""

    def deployment(name: str) -> dict[str, object]:
        labels = {"app": name}
        term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": labels}}
        affinity = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
        template = {"metadata": {"labels": labels}, "spec": {"affinity": affinity}}
        envelope = {"apiVersion": "apps/v1", "kind": "Deployment"}
        return {**envelope, "metadata": {"name": name}, "spec": {"replicas": 1, "template": template}}

    return [deployment(f"app-{number}") for number in range(count)]


def time_manifests(folder: Path, runs: int) -> None:
    commands = {}
    for count in (10, 100, 1000, 4000):
        file = folder / f"manifests-{count}.yaml"
        file.write_text(yaml.safe_dump_all(manifests(count)))
        commands[f"{count:,} OpenMCF manifests"] = hostspread("synth", file, "-o", folder / "out", cwd=folder)
    for count in (10, 100, 1000):
        file = folder / f"deployments-{count}.yaml"
        file.write_text(yaml.safe_dump_all(deployments(count)))
        commands[f"{count:,} Kubernetes Deployments"] = hostspread(
            "synth", file, *MACHINE, "-o", folder / "out", cwd=folder
        )
    print_results(measure(commands, runs))


def time_corpus(folder: Path) -> None:
    """One run of each sample that must convert."""
    seconds: dict[str, dict[str, float]] = defaultdict(dict)
    for entry in corpus_entries():
        if entry["core"] and not entry.get("placeholders"):
            command = hostspread("synth", *synth_arguments(entry), "-o", folder / "out", cwd=folder)
            seconds[entry["format"]][entry["id"]] = run_once(command).seconds
    rows = (
        [
            name,
            str(len(times)),
            f"{median(times.values()):.2f} s",
            f"{max(times.values()):.2f} s",
            max(times, key=times.__getitem__),
        ]
        for name, times in seconds.items()
    )
    if seconds:
        print_table(["Format", "Samples", "Median", "Slowest", "Slowest sample"], rows)


def main() -> None:
    chosen = options(
        __doc__,
        lambda parser: parser.add_argument("--no-corpus", action="store_true", help="skip the samples"),
    )
    with workspace() as folder:
        time_manifests(folder, chosen.runs)
        if not chosen.no_corpus:
            time_corpus(folder)


if __name__ == "__main__":
    main()
