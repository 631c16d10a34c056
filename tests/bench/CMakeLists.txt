find_package(benchmark REQUIRED)
find_package(verilator REQUIRED)

# A library of its own, since Verilator's code is not written for our warnings.
add_library(pmusim_bench_rtl STATIC)
set_target_properties(pmusim_bench_rtl PROPERTIES COMPILE_OPTIONS -w SYSTEM ON)
set(fastest OPT_FAST -O3 OPT_GLOBAL -O3
            VERILATOR_ARGS -O3 --x-assign fast --x-initial fast --noassert)
verilate(pmusim_bench_rtl SOURCES pmu.sv PREFIX Vpmu ${fastest})
verilate(pmusim_bench_rtl SOURCES pmu.sv PREFIX Vtraced TRACE ${fastest})

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(pmusim_bench ${sources})
target_link_libraries(pmusim_bench PRIVATE pmusim::driver pmusim_model pmusim_bench_rtl
                                           benchmark::benchmark)
target_compile_definitions(pmusim_bench PRIVATE PMUSIM_COMMAND="$<TARGET_FILE:pmusim_cli>")
add_dependencies(pmusim_bench pmusim_cli)
