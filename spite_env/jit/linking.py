"""The last step of compiling a kernel: machine code for it and all it calls, for Python to call."""

from numba.core.compiler import CompileResult, compile_result

from spite_env.jit.lowering import Lowered, Source, set_linkage
from spite_env.jit.optimising import optimiser


def link(kernel: Lowered) -> CompileResult:
    context, descriptor, environment = kernel.context, kernel.descriptor, kernel.environment
    wrapper = Source(descriptor.llvm_cpython_wrapper_name)
    wrapper.add_linking_library(kernel)
    with context.push_code_library(wrapper):
        context.create_cpython_wrapper(wrapper, descriptor, environment, None, kernel.releases_gil)
    library = context.codegen().create_library(descriptor.qualname)
    library.enable_object_caching()
    module = library._final_module
    module.link_in(optimiser.optimised(wrapper))
    large = {each.name: each for each in wrapper.parts() if getattr(each, "is_large", False)}
    # One whose only calls were dead, such as those for the other type of game, is left out.
    while missing := [f.name for f in module.functions if f.is_declaration and f.name in large]:
        for name in missing:
            module.link_in(optimiser.optimised(large[name]), preserve=True)
    set_linkage(module, "internal", but=wrapper.name)
    library._finalize_final_module()
    return compile_result(
        typing_context=context.typing_context,
        target_context=context,
        entry_point=context.get_executable(library, descriptor, environment),
        signature=kernel.signature,
        fndesc=descriptor,
        library=library,
        environment=environment,
        objectmode=False,
        lifted=(),
    )
