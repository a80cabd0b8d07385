"""Counts the requests that `import` makes on the lab, and the lines that it writes, as a pool grows."""

from benchmarks.measure import hostspread, options, print_table, run_once, workspace
from tests.lab import control
from tests.support.project import new_project
from tests.support.proxy import fault_proxy
from tests.support.waiting import wait_for


def main() -> None:
    options(__doc__)
    rows = []
    with control.temporary() as lab, new_project(lab) as project, fault_proxy(project) as proxy:
        nova, network = project.cloud.compute, project.cloud.network.create_network(name="net")
        project.cloud.network.create_subnet(network_id=network.id, cidr="10.0.0.0/24", ip_version=4)
        like = {
            "flavor_id": nova.find_flavor("m1.small").id,
            "image_id": project.cloud.image.find_image("linux").id,
        }
        for numbers in range(4), range(4, 40):
            for number in numbers:
                nova.create_server(name=f"web{number:02}", networks=[{"uuid": network.id}], **like)
            wait_for(
                lambda: all(each.status == "ACTIVE" for each in project.servers().values()), "the servers"
            )
            proxy.log.clear()
            with workspace() as folder:
                seconds = run_once(hostspread("import", "-o", folder, env=proxy.env)).seconds
                lines = len((folder / "main.py").read_text().splitlines())
            rows.append([str(numbers.stop), str(len(proxy.log)), str(lines), f"{seconds:.1f} s"])
    print_table(["Servers", "Requests", "Lines of `main.py`", "Time"], rows)


if __name__ == "__main__":
    main()
