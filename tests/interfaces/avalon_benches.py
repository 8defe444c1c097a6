"""cocotb benches that operate components.cpp's Verilog through cocotb-bus's Avalon models."""

import os
import random
import re
import struct
from itertools import product
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge
from cocotb_bus.drivers.avalon import AvalonMaster, AvalonMemory, AvalonSTPkts
from cocotb_bus.monitors.avalon import AvalonSTPkts as PacketMonitor


async def reset(dut):
    dut.resetn.value = 0
    Clock(dut.clock, 10, "step").start()
    await ClockCycles(dut.clock, 3)
    dut.resetn.value = 1


def macros():
    """The generated header's values, by the end of their names."""
    found = re.findall(r"#define \w+?_CSR_(\w+) \((\w+?)(?:ULL)?\)", Path(os.environ["CSR_HEADER"]).read_text())
    return {name: int(value, 0) for name, value in found}


@cocotb.test(timeout_time=200_000, timeout_unit="step")
async def frame(dut):
    csr, words = macros(), [random.getrandbits(32) for _ in range(45)]
    source, sink, packets, bursts = dict(enumerate(struct.pack("<45I", *words), 0x104)), {}, [], {"from": [], "to": []}
    registers, sender = AvalonMaster(dut, "avs_cra", dut.clock), AvalonSTPkts(dut, "in", dut.clock)
    for name, memory in (("from", source), ("to", sink)):
        # The model's own waits within a write burst crash it under cocotb 2.
        AvalonMemory(dut, name, dut.clock, memory=memory, avl_properties={"WriteBurstWaitReq": False})
    PacketMonitor(dut, "out", dut.clock, reset_n=dut.resetn, callback=packets.append)

    async def stall_and_watch():
        while True:
            dut.out_ready.value = random.getrandbits(1)
            await RisingEdge(dut.clock)
            for port, request in (("from", dut.from_read), ("to", dut.to_write)):
                if request.value == 1:
                    bursts[port].append(int(dut[f"{port}_burstcount"].value))

    async def read(name):
        return int(await registers.read(csr[f"{name}_REG"] // 8))

    async def write(name, value):
        await registers.write(csr[f"{name}_REG"] // 8, value)

    cocotb.start_soon(stall_and_watch())
    await reset(dut)
    await write("INTERRUPT_ENABLE", csr["INTERRUPT_ENABLE_MASK"])
    for length, factor in ((23, 3), (4, 7)):
        packet = random.randbytes(length)
        for name, value in {"FROM": 0x104, "TO": 0x2008, "COUNT": len(words), "FACTOR": factor}.items():
            await write(f"ARG_{name}", value)
        assert await read("ARG_FACTOR") & csr["ARG_FACTOR_MASK"] == factor
        await write("START", csr["START_MASK"])
        assert await read("BUSY") & csr["BUSY_MASK"]
        assert not await read("INTERRUPT_STATUS") & csr["DONE_MASK"]
        await RisingEdge(dut.clock)
        await sender.send(packet)
        await RisingEdge(dut.done_irq)

        assert sink == dict(enumerate(struct.pack("<45I", *(word * factor % 2**32 for word in words)), 0x2008))
        assert packets.pop() == bytes(255 - byte for byte in packet)
        assert await read("RETURNDATA") & csr["RETURNDATA_MASK"] == length
        assert await read("INTERRUPT_STATUS") == csr["DONE_MASK"] | csr["INTERRUPT_STATUS_MASK"]
        await write("INTERRUPT_STATUS", csr["INTERRUPT_STATUS_MASK"])
        assert await read("INTERRUPT_STATUS") == csr["DONE_MASK"]
        assert not await read("BUSY")
        assert dut.done_irq.value == 0
    assert max(bursts["from"]) == max(bursts["to"]) == 8


@cocotb.test(timeout_time=10_000, timeout_unit="step")
async def lookup(dut):
    """Writes of single bytes to one word, back to back, all land; so do those during a call."""
    table = AvalonMaster(dut, "avs_table", dut.clock)
    registers = AvalonMaster(dut, "avs_cra", dut.clock)
    dut.start.value = dut.stall.value = 0
    await reset(dut)
    await table.write(5, 0x11223344)
    for lanes, data in ((0b0001, 0xAAAAAAAA), (0b0100, 0xBBBBBBBB)):
        await FallingEdge(dut.clock)
        dut.avs_table_write.value, dut.avs_table_address.value = 1, 5
        dut.avs_table_byteenable.value, dut.avs_table_writedata.value = lanes, data
    await FallingEdge(dut.clock)
    dut.avs_table_write.value = 0
    assert await table.read(5, sync=False) == 0x11BB33AA
    assert await table.read(5) == 0x11BB33AA

    # A call replaces word 2 with the key, while the host writes a byte in one cycle or another.
    await registers.write(macros()["ARG_KEY_0_REG"] // 8, 0x01020304)
    await registers.write(macros()["ARG_KEY_1_REG"] // 8, 0)
    dut.index.value = 2
    for word, delay in product((2, 5), range(6)):
        await table.write(2, 0x77777777)
        await table.write(5, 0x77777777)
        await ClockCycles(dut.clock, 2)
        starting = True
        for cycle in range(12):
            await FallingEdge(dut.clock)
            dut.start.value, dut.avs_table_write.value = starting, cycle == delay
            dut.avs_table_address.value, dut.avs_table_byteenable.value, dut.avs_table_writedata.value = word, 1, 0xEE
            await RisingEdge(dut.clock)
            starting &= dut.busy.value == 1
        found = int(await table.read(2)), int(await table.read(5))
        either_order = [(0x01020304, 0x77777777), (0x010203EE, 0x77777777)]
        assert found in (either_order if word == 2 else [(0x01020304, 0x777777EE)]), (word, delay)
