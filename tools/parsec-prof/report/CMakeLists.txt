# The report and diff commands.
target_sources(parsec-prof PRIVATE
  command_diff.c command_report.c comparison.c request.c text.c text_diagnosis.c text_run.c text_types.c)
target_link_libraries(parsec-prof PRIVATE pp_tables)
