if(PAPI_FOUND)
  parsec_prof_module(papi papi.c counters.c meter.c request.c short_tasks.c
                     source_kernel.c source_papi.c source_usage.c)
  target_link_libraries(pins_papi PRIVATE PkgConfig::PAPI)
endif()
