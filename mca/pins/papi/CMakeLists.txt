if(PAPI_FOUND)
  set(module_component parsec_prof_tools) # so that the recorder installs without PAPI
  parsec_prof_module(papi papi.c core_kinds.c counters.c descriptors.c meter.c request.c
                     source_kernel.c source_papi.c source_usage.c)
  target_link_libraries(pins_papi PRIVATE PkgConfig::PAPI)
endif()
