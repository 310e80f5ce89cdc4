# The report and diff commands, and the writers that they share with the exports.
target_sources(parsec-prof PRIVATE
  command_diff.c command_report.c comparison.c csv.c describe.c document.c json.c request.c
  sentences.c table.c text.c text_run.c text_types.c words.c)
target_link_libraries(parsec-prof PRIVATE pp_analysis)
