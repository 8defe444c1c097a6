"""The ROM in which a LiteX system tells the host how to bring it up. runtime/board/litex_shell.cpp reads it.

So the runtime knows nothing of one board or one version of LiteX, and `aocl diagnose` needs no image.
"""

from collections.abc import Iterator
from typing import Any

from litedram.init import get_sdram_phy_init_sequence

FACTS_BASE, FACTS_BYTES = 0x1000_0000, 512
KERNELS_BASE, KERNELS_BYTES = 0x8000_0000, 0x4000_0000
_MAGIC, _VERSION = int.from_bytes(b"HRAC", "little"), 1
_LEVELLING = (
    *("dly_sel", "rdly_dq_rst", "rdly_dq_inc", "rdly_dq_bitslip_rst", "rdly_dq_bitslip"),
    *("burstdet_clr", "burstdet_seen"),
)
_PAUSE = 0xFFFF_FFFF
"""In place of an address: wait that many microseconds."""
_BITS = {"SEL": 1, "CKE": 2, "ODT": 4, "RESET_N": 8, "CS": 1, "WE": 2, "CAS": 4, "RAS": 8}
_LOOPS_A_MICROSECOND = 10
"""LiteDRAM counts its delays in turns of a small CPU's loop."""


def facts(soc: Any) -> list[int]:
    registers = dict(_registers(soc))
    memory, phy = soc.bus.regions["main_ram"], soc.sdram.controller.settings.phy
    words = [_MAGIC, _VERSION, round(soc.sys_clk_freq), memory.origin, memory.size, KERNELS_BASE]
    words += [registers["kernels_reset"], phy.databits // 8 * phy.read_leveling, phy.bitslips or 0, phy.delays or 0]
    words += (registers[f"ddrphy_{name}"] if phy.read_leveling else 0 for name in _LEVELLING)
    steps = [(registers.get(f"sdram_dfii_{name}", _PAUSE), value) for name, value in _start_up(soc)]
    words += [len(steps), *(word for step in steps for word in step)]
    assert 4 * len(words) <= FACTS_BYTES
    return words


def _registers(soc: Any) -> Iterator[tuple[str, int]]:
    for name, region in soc.csr.regions.items():
        address = region.origin
        for register in region.obj if isinstance(region.obj, list) else ():
            yield f"{name}_{register.name}", address
            address += 4 * -(-register.size // region.busword)


def _start_up(soc: Any) -> Iterator[tuple[str, int]]:
    settings = soc.sdram.controller.settings
    for _, address, bank, command, delay in get_sdram_phy_init_sequence(settings.phy, settings.timing)[0]:
        bits = sum(_BITS[name.split("_", 2)[2]] for name in command.split("|"))
        if command.startswith("DFII_CONTROL"):
            yield "control", bits
        else:
            yield from {"pi0_address": address, "pi0_baddress": bank, "pi0_command": bits}.items()
            yield "pi0_command_issue", 1
        yield "pause", 1 + delay // _LOOPS_A_MICROSECOND
    yield "control", _BITS["SEL"]
