add_library(pp_headers INTERFACE)
target_include_directories(pp_headers INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/include)

# What the recorder shares with the tools.
add_library(pp_format OBJECT dictionary/fields.c dictionary/parsec_names.c format/block.c
            format/column.c format/meta.c format/order.c format/pack.c format/partition.c
            format/partition_avx512.c format/planes.c format/planes_avx512.c format/sparse.c
            format/unpack.c)
# Their loops are written for the compiler to vectorise, which GCC only does fully at this level.
set_source_files_properties(format/column.c format/order.c format/planes.c format/unpack.c
                            PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O3>)
target_link_libraries(pp_format PUBLIC pp_base pp_headers ZLIB::ZLIB)
if(ISAL_FOUND)
  target_sources(pp_format PRIVATE format/codec_isal.c)
  target_link_libraries(pp_format PUBLIC PkgConfig::ISAL)
else()
  target_sources(pp_format PRIVATE format/codec_zlib.c)
endif()

# The library's code.
add_library(pp_recorder OBJECT program.c trace.c
  budget/budget.c budget/window.c
  config/arguments.c config/buffer.c config/config.c config/file.c config/launcher.c
  config/names.c config/process_tree.c config/sources.c config/table.c
  dictionary/notes.c dictionary/texts.c dictionary/types.c
  filter/filter.c filter/list.c filter/rules.c filter/scope.c filter/scorep.c
  folder/listing.c folder/lock.c folder/orphans.c folder/rotate.c
  hooks/classes.c hooks/hooks.c hooks/life.c hooks/links.c hooks/loader.c hooks/modules.c
  hooks/phases.c hooks/selection.c hooks/switch.c hooks/task_profiler.c hooks/workers.c
  host/lock.c host/message.c host/stack.c
  regions/mismatch.c regions/names.c regions/parked.c regions/stack.c
  stream/backdate.c stream/choice.c stream/describe.c stream/emit.c stream/gate.c stream/owner.c
  stream/scheduling.c stream/slow.c stream/stream.c stream/tokens.c
  writer/close.c writer/drain.c writer/io_thread.c writer/live.c writer/location.c writer/log.c
  writer/open.c writer/output.c writer/placement.c writer/ring.c writer/room.c writer/writer.c)
set_source_files_properties(hooks/loader.c PROPERTIES
  COMPILE_DEFINITIONS PP_MODULE_FOLDER="${CMAKE_INSTALL_FULL_LIBDIR}/parsec_prof")
include(CheckCCompilerFlag)
check_c_compiler_flag("-Werror -mprfchw" HAS_PRFCHW) # x86-64 then prefetches for writing
if(HAS_PRFCHW)
  set_source_files_properties(hooks/links.c hooks/switch.c regions/stack.c stream/emit.c
                              PROPERTIES COMPILE_OPTIONS -mprfchw)
endif()
if(HWLOC_FOUND)
  target_sources(pp_recorder PRIVATE writer/topology_hwloc.c)
  target_link_libraries(pp_recorder PUBLIC PkgConfig::HWLOC)
else()
  target_sources(pp_recorder PRIVATE writer/topology_none.c)
endif()
target_link_libraries(pp_recorder PUBLIC pp_format)

add_library(parsec_prof SHARED)
add_library(parsec_prof_static STATIC)
set_target_properties(parsec_prof_static PROPERTIES OUTPUT_NAME parsec_prof)
foreach(library parsec_prof parsec_prof_static)
  target_link_libraries(${library} PRIVATE pp_recorder pp_format PUBLIC pp_headers)
endforeach()
parsec_prof_seal_archive(parsec_prof_static)
# Thread-exit and fork handlers point into the library, so dlclose() must leave it in place.
# Binding a symbol at its first call would take kilobytes of the caller's stack.
target_link_options(parsec_prof PRIVATE LINKER:-z,nodelete LINKER:-z,now)
parsec_prof_shared_library(parsec_prof ${CMAKE_CURRENT_SOURCE_DIR}/parsec_prof.map)

# The stub has the same symbols and symbol version, so that preloading libparsec_prof takes over.
add_library(parsec_prof_stub SHARED stub/stub.c)
target_link_libraries(parsec_prof_stub PUBLIC pp_headers)
target_compile_options(parsec_prof_stub PRIVATE -fno-sanitize=all -fno-stack-protector)
target_link_options(parsec_prof_stub PRIVATE -fno-sanitize=all -nostdlib LINKER:--no-undefined)
set_target_properties(parsec_prof_stub PROPERTIES INSTALL_RPATH "")
parsec_prof_shared_library(parsec_prof_stub ${CMAKE_CURRENT_SOURCE_DIR}/parsec_prof.map)
