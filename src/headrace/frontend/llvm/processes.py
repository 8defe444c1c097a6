"""Makes processes of kernels and tasks, and functions of operators."""

from math import gcd

from headrace.diagnostics import CompileError
from headrace.frontend.kernels import ArgumentKind, ArgumentSource, KernelSource
from headrace.frontend.llvm import refusals
from headrace.frontend.llvm.body import Translator
from headrace.frontend.llvm.control_flow import drop_dead_ends
from headrace.frontend.llvm.descriptors import PipeType
from headrace.frontend.llvm.logic import replace_bits
from headrace.frontend.llvm.points_to import ANYWHERE, Cells, Host, Offsets, PointsTo
from headrace.frontend.llvm.storage import Storage, Storages
from headrace.frontend.llvm.surroundings import Surroundings, Task
from headrace.ir.design import Argument, Function, Kernel, Memory, Pipe, PipeRole, Pointer, Port, Process, Sort
from headrace.ir.nodes import Loop, LoopHints, Op, walk


def _argument_cells(storages: Storages, kernel: KernelSource) -> tuple[Cells, dict[str, Storage]]:
    """What a kernel's arguments point to, and the storage of each that is a stream or a memory on the chip."""
    cells: Cells = {}
    bound = {}
    for each in kernel.arguments:
        place = Offsets(each.offset), (each.bits + 7) // 8
        size = each.attributes.agent_memory_bytes or each.attributes.local_mem_size
        if each.kind is ArgumentKind.PIPE or size:
            storage = bound[each.name] = storages.new(each.name, size or 8)
            storage.argument, storage.location = each, kernel.location
            storage.attributes = each.attributes
            cells[place] = {storage: Offsets()}
        elif each.bits >= 64:
            promised = each.restrict or kernel.attributes.kernel_args_restrict
            cells[place] = {Host(Pointer(each.name, promised and each.kind is ArgumentKind.POINTER)): ANYWHERE}
    return cells, bound


def add_kernel(world: Surroundings, source: KernelSource, symbol: str) -> None:
    """Add a kernel, with the tasks that it launches."""
    design, location = world.design, source.location
    process = Process(world.names.claim(source.name), [], location, source.attributes)
    kernel = Kernel(source.name, source.symbol, process, None, None, (), source.result_bits, source.attributes)
    kernel.ndrange, kernel.local_statics, kernel.result_sort = source.ndrange, source.local_statics, source.result_sort
    if not source.attributes.autorun:
        result_bits = source.result_bits or 8 * source.result_bytes
        kernel.call = world.new_pipe(f"{source.name}_call", 8 * source.argument_bytes, location, PipeRole.CALL)
        kernel.returns = world.new_pipe(f"{source.name}_return", result_bits, location, PipeRole.RETURN)
    world.alignments.clear()
    cells, bound = _argument_cells(world.storages, source)
    block = world.storages.new("arguments", source.argument_bytes)
    translator, points_to = _translator(world, process.name, symbol, (block, cells), own_statics=not source.ndrange)
    _fill(process, translator, block, list(bound.values()), kernel.call, kernel.returns)
    design.kernels.append(kernel)
    design.processes.append(process)
    ports, memories = points_to.ports(), translator.accesses.memories
    while tasks := list(world.tasks.values())[len(design.processes) - len(design.kernels) :]:
        for task in tasks:
            ports |= {name: port for name, port in _add_task(world, task).ports().items() if port or name not in ports}

    def binds(argument: ArgumentSource) -> Pipe | Memory | Port | None:
        if argument.attributes.agent_memory_bytes:
            return memories.memory(memories.parts(bound[argument.name])[0])
        if argument.kind is ArgumentKind.PIPE:
            return _stream(world, bound[argument.name], argument)
        is_used = argument.kind is ArgumentKind.POINTER and argument.name in ports
        return world.ports.of(ports[argument.name], location) if is_used else None

    passed = (each for each in source.arguments if not each.attributes.local_mem_size)
    kernel.arguments = tuple(
        Argument(
            a.name, a.offset, a.bits, a.attributes, binds(a), a.sized, _alignment(world, a), _sort(a), a.is_constant
        )
        for a in passed
    )


def _sort(argument: ArgumentSource) -> Sort:
    return Sort.POINTER if argument.kind is ArgumentKind.POINTER else argument.sort


def _alignment(world: Surroundings, argument: ArgumentSource) -> int:
    """Code that looks at an address may cast it only when it is aligned, so it asks no more than the declared type."""
    always, if_aligned = (world.alignments.get((argument.name, tests), 1) for tests in (False, True))
    return max(always, gcd(if_aligned, argument.element_bytes))


def _stream(world: Surroundings, storage: Storage, argument: ArgumentSource) -> Pipe:
    """A stream argument that nothing uses still has its ports."""
    if (storage, 0) not in world.pipes:
        size = argument.element_bytes
        pipe = world.pipe(storage, 0, PipeType("", size, size, 8 * size), storage.location)
        pipe.role = PipeRole.OUTPUT if argument.is_output else PipeRole.INPUT
    return world.pipes[storage, 0]


def _add_task(world: Surroundings, task: Task) -> PointsTo:
    for end, pipe in task.pipes.items():
        pipe.depth = task.type.launch_depth if end == "launch" else task.type.collect_depth
    if "launch" not in task.pipes and not task.type.always_run:
        raise CompileError(task.location, f"task '{task.name}' is collected but never launched", "launch it first")
    process = Process(task.name, [], task.location, world.tables.tasks[task.type.entry])
    block = world.storages.new("arguments", task.type.argument_bytes)
    translator, points_to = _translator(world, task.name, task.type.entry, (block, task.arguments))
    _fill(process, translator, block, [], task.pipes.get("launch"), task.pipes.get("collect"))
    world.design.processes.append(process)
    return points_to


def make_function(world: Surroundings, symbol: str, name: str) -> Function:
    translator, _ = _translator(world, name, symbol, None)
    builder, params = translator.builder, []
    for position, each in enumerate(translator.function.parameters):
        params.append(builder.param(position, each.type.bits))
        translator.define(each.name, params[-1])
    result = translator.translate() or builder.false
    for node in walk(builder.body):
        constant = node.op is Op.LOAD and isinstance(node.access.space, Memory) and node.access.space.contents
        if isinstance(node, Loop) or node.op in (Op.STORE, Op.READ, Op.WRITE) or (node.op is Op.LOAD and not constant):
            what = "a loop" if isinstance(node, Loop) else "a side effect or an array"
            advice = "unroll its loops fully, index only constant tables, or remove the attribute"
            raise CompileError(node.location, f"operator '{name}' has {what}", advice)
    return Function(name, params, builder.body, result)


def _translator(
    world: Surroundings, name: str, symbol: str, arguments: tuple[Storage, Cells] | None, own_statics: bool = True
) -> tuple[Translator, PointsTo]:
    function = world.module.function(symbol)
    for each in refusals.check_dead_ends(world.module, drop_dead_ends(function), world.tables):
        world.remark(each)
    refusals.check_function(world.module, function, world.tables, world.options)
    points_to = PointsTo(world.storages, function, arguments)
    return Translator(world, name, function, points_to, own_statics), points_to


def _fill(
    process: Process,
    translator: Translator,
    block: Storage,
    bound: list[Storage],
    call: Pipe | None,
    returns: Pipe | None,
) -> None:
    """The endless loop over invocations."""
    builder = translator.builder
    builder.location = location = process.location
    loop = builder.open_loop(LoopHints(calls=True))
    word = builder.effect(Op.READ, call.width, (), call) if call else builder.const(0, 8 * max(block.size, 1))
    for storage in bound:
        assert storage.argument
        word = replace_bits(builder, word, 8 * storage.argument.offset, builder.const(storage.address, 64))
    translator.accesses.arguments[block] = word
    translator.define(translator.function.parameters[0].name, builder.const(block.address, 64))
    result = translator.translate() or builder.false
    builder.location = location
    if returns:
        builder.effect(Op.WRITE, 0, (builder.resize(result, returns.width),), returns)
    loop.body[:0] = builder.body  # calls of operators on constants, which the builder hoists
    builder.close_loop(builder.true)
    process.body = [loop]
