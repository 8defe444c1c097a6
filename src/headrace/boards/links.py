"""The host's ways into a LiteX system. Each has a bridge of its own, which is a master of the bus."""

from typing import Any

from liteeth.core import LiteEthUDPIPCore
from liteeth.phy.ecp5rgmii import LiteEthPHYRGMII
from litex.soc.cores.uart import RS232PHY
from litex.soc.interconnect import wishbone
from migen import ClockSignal, If, Instance, ResetSignal, Signal

BAUD = 3_000_000
MAC_ADDRESS, IP_ADDRESS, UDP_PORT = 0x10E2D5000000, "192.168.1.50", 1234
"""LiteX's own defaults."""
_INPUTS = {"in_valid": 1, "in_data": 32, "in_end": 1, "out_ready": 1}
_OUTPUTS = {"listening": 1, "out_valid": 1, "out_data": 32, "out_last": 1, "out_words": 10}


def add_serial(soc: Any, baud: float) -> None:
    soc.line = line = RS232PHY(soc.platform.request("serial"), soc.sys_clk_freq, baud)
    bridge = _add_bridge(soc, "serial")
    soc.specials += Instance(
        "headrace_slip",
        **_clocking(),
        **{"i_rx_valid": line.source.valid, "i_rx_data": line.source.data},
        **{"o_tx_valid": line.sink.valid, "i_tx_ready": line.sink.ready, "o_tx_data": line.sink.data},
        **{f"o_{name}": bridge[name] for name in _INPUTS},
        **{f"i_{name}": bridge[name] for name in ("out_valid", "out_data", "out_last")},
    )


def rgmii(soc: Any, options: dict[str, Any]) -> Any:
    return LiteEthPHYRGMII(soc.platform.request("eth_clocks"), soc.platform.request("eth"), **options)


def add_ethernet(soc: Any, phy: Any) -> None:
    """A frame is a UDP datagram, and the reply goes to whoever sent it."""
    soc.ethphy = phy
    soc.ethcore = LiteEthUDPIPCore(phy, MAC_ADDRESS, IP_ADDRESS, soc.sys_clk_freq, dw=32, with_sys_datapath=True)
    port, bridge = soc.ethcore.udp.crossbar.get_port(UDP_PORT, dw=32), _add_bridge(soc, "udp")
    request, reply = port.source, port.sink
    soc.comb += [
        request.ready.eq(1),
        bridge["in_valid"].eq(request.valid),
        bridge["in_data"].eq(request.data),
        bridge["in_end"].eq(request.valid & request.last),
        reply.valid.eq(bridge["out_valid"]),
        bridge["out_ready"].eq(reply.ready),
        reply.data.eq(bridge["out_data"]),
        reply.last.eq(bridge["out_last"]),
        reply.last_be.eq(bridge["out_last"] << 3),
        reply.length.eq(bridge["out_words"] << 2),
        reply.src_port.eq(UDP_PORT),
    ]
    sender = [reply.ip_address.eq(request.ip_address), reply.dst_port.eq(request.src_port)]
    soc.sync += If(request.valid & bridge["listening"], *sender)


def _add_bridge(soc: Any, link: str) -> dict[str, Any]:
    bus = wishbone.Interface()
    soc.bus.add_master(link, bus)
    soc.comb += bus.cyc.eq(bus.stb)
    signals = {name: Signal(bits, name=f"{link}_{name}") for name, bits in (_INPUTS | _OUTPUTS).items()}
    soc.specials += Instance(
        "headrace_link_bridge",
        **_clocking(),
        **{f"{'i' if name in _INPUTS else 'o'}_{name}": signal for name, signal in signals.items()},
        **{f"o_bus_{role}": getattr(bus, role) for role in ("stb", "we", "adr", "sel", "dat_w")},
        **{f"i_bus_{role}": getattr(bus, role) for role in ("ack", "dat_r")},
    )
    return signals


def _clocking() -> dict[str, Any]:
    return {"i_clock": ClockSignal(), "i_reset": ResetSignal()}
