"""One host for each Port, shared fairly by its links."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from headrace.ir.design import Design, Port, Process
from headrace.ir.nodes import Op, walk
from headrace.rtl.boundary import MemoryLink
from headrace.rtl.interfaces.arbiter import round_robin
from headrace.rtl.interfaces.avalon_host import AvalonHost
from headrace.rtl.interfaces.axi.host import AxiHost
from headrace.rtl.interfaces.description import LinkTable, PortTable
from headrace.rtl.interfaces.hosts import Answers, Host
from headrace.rtl.interfaces.issue import Issue, Request, as_bursts, through_register
from headrace.rtl.interfaces.port_use import Link, PortUse
from headrace.rtl.interfaces.processes import Bundle, Processes
from headrace.rtl.interfaces.shell import Shell, index_bits, place
from headrace.rtl.interfaces.wishbone import WishboneHost
from headrace.rtl.netlist import HIGH, Const, Signal, any_of, concat, late_one_hot, one_hot
from headrace.targets.buses import Bus

_MOST_READS_IN_FLIGHT = 512
_LONGEST_TAG_DELAY = 4
"""Up to this fixed latency, a delay line is smaller than a FIFO."""
_SYSTEM_LATENCY = 32
"""What to expect of memory that is shared through an interconnect, whatever the source declares."""
_HOSTS: dict[Bus, Callable[[Shell, PortUse], Host]] = {
    Bus.AVALON: AvalonHost,
    Bus.AXI: AxiHost,
    Bus.WISHBONE: WishboneHost,
}


def allow_for_bus(design: Design, bus: Bus) -> None:
    """Only Avalon can promise a latency."""
    design.bus = bus
    for port in design.ports if bus is not Bus.AVALON else ():
        port.slack = max(0, _SYSTEM_LATENCY - port.latency)


def connect_ports(shell: Shell, processes: Processes, uses: Sequence[PortUse]) -> list[Host]:
    hosts = [_HOSTS[shell.bus](shell, use) for use in uses]
    for host in hosts:
        _connect_port(shell, processes, host, [other for other in hosts if other is not host])
    return hosts


def _behind_fence(writer: Process, others: Sequence[Host]) -> Signal:
    """A fence knows only that the stores before it were taken, so a process with one writes to one port at a time."""
    written = [host for host in others if any(n.writes and bundle.process is writer for n, bundle in host.use.links)]
    has_fence = bool(written) and any(node.op is Op.FENCE for node in walk(writer.body))
    return any_of(host.owes_responses for host in written if has_fence)


def _connect_port(shell: Shell, processes: Processes, host: Host, others: Sequence[Host]) -> None:
    module, port, links = shell.module, host.use.port, host.use.links
    taken, stay, has_room = (module.wire(f"{port.name}_{role}", 1) for role in ("taken", "stay", "has_room"))

    def asks(link: MemoryLink, bundle: Bundle) -> Signal:
        locked_out = any_of(lock for process, lock in processes.locks[port].items() if process is not bundle.process)
        may_go = ~_behind_fence(bundle.process, others) if link.writes else has_room
        return bundle["valid"] & ~locked_out & may_go & host.admits((link, bundle))

    grants = round_robin(module, port.name, [asks(*link) for link in links], taken, stay)
    request = _granted_request(port, links, grants)
    issue = _issue(shell, host, request)
    taken.drive(any_of(grants) & issue.accepts)
    # A link keeps the port while it builds a burst, and for one more request after winning, in which to start one.
    stayed = module.register(f"{port.name}_stayed", 1, reset=0).write(stay, taken)
    stay.drive(~issue.ends_burst & (issue.extends | ~stayed))
    for (_, bundle), grant in zip(links, grants, strict=True):
        bundle.input("ready").drive(grant & issue.accepts)

    if answers := host.connect(issue, request):
        has_room.drive(_route_answers(shell, host, [link for link in links if not link[0].writes], answers))
    shell.description.ports.append(_table(shell, host))


def _issue(shell: Shell, host: Host, request: Request) -> Issue:
    name = host.use.port.name
    if host.longest_burst > 1 and any(link.streams for link, _ in host.use.links):
        issue = as_bursts(shell, name, request, host.waitrequest, host.longest_burst, host.shape_payload)
        return replace(issue, request=host.shape_request(issue.request))
    request = host.shape_request(replace(request, payload=host.shape_payload(request.payload)))
    return through_register(shell, name, request, host.waitrequest) if host.may_wait else Issue(request, accepts=HIGH)


def _offset_bits(port: Port) -> int:
    return min((port.data_bits // 8).bit_length() - 1, port.address_bits - 1)


def _granted_request(port: Port, links: Sequence[Link], grants: Sequence[Signal]) -> Request:
    low = _offset_bits(port)
    granted = [(grant, link, bundle) for grant, (link, bundle) in zip(grants, links, strict=True)]
    payloads = [(grant, concat([b["writedata"], b["byteenable"]])) for grant, link, b in granted if link.writes]
    return Request(
        read=any_of(grant for grant, link, _ in granted if not link.writes),
        write=any_of(grant for grant, _ in payloads),
        line=late_one_hot([(grant, b["address"].bits(low, port.address_bits - low)) for grant, _, b in granted]),
        payload=one_hot(payloads) if payloads else Const(0, port.data_bits + port.data_bits // 8),
    )


def _route_answers(shell: Shell, host: Host, readers: Sequence[Link], answers: Answers) -> Signal:
    """Give each answer to the link that asked. Returns whether there is room to remember another read."""
    port, answered = host.use.port, answers.valid
    owners: list[Signal] = [HIGH] * len(readers)
    has_room: Signal = HIGH
    if len(readers) > 1:
        asked = [bundle.input("ready") for _, bundle in readers]
        bits = range(index_bits(len(readers)))
        tag = concat([any_of(asks for index, asks in enumerate(asked) if index >> bit & 1) for bit in bits])
        if not host.may_wait and port.latency <= _LONGEST_TAG_DELAY:
            due = shell.delay(f"{port.name}_tags", tag, port.latency, reset=None)
        else:
            most = port.latency + 4 if host.fixed_latency else max(_MOST_READS_IN_FLIGHT, 2 * port.latency)
            depth = min(sum(max(1, link.outstanding) for link, _ in readers), most)
            tags = shell.flow(f"{port.name}_tag", tag, any_of(asked))
            oldest, _ = shell.fifo(f"{port.name}_tags", tags, depth)
            oldest.ready.drive(answered)
            due, has_room = oldest.data, tags.ready
        owners = [due.equals(index) for index in range(len(readers))]
    for (_, bundle), owns in zip(readers, owners, strict=True):
        bundle.input("readdata").drive(answers.data)
        bundle.input("readdatavalid").drive(answered & owns)
    return has_room


def _table(shell: Shell, host: Host) -> PortTable:
    port = host.use.port
    return PortTable(
        name=port.name,
        data_bytes=port.data_bits // 8,
        latency=port.latency,
        align=port.align,
        address_bits=port.address_bits,
        host=host.pins.table(),
        links=tuple(
            LinkTable(
                shell.watch(f"{port.name}_serves_{index}", bundle.input("ready")),
                place(link.location),
                link.writes,
                link.speculative,
                link.is_cache,
            )
            for index, (link, bundle) in enumerate(host.use.links)
        ),
    )
