/* What the report says of an analysis, in words. */
#ifndef PP_TOOLS_TABLES_SENTENCES_H
#define PP_TOOLS_TABLES_SENTENCES_H

#include "tools/analysis/results.h"
#include "tools/cli/words.h"

#define SHARE(part, whole) word_percent(ratio((double)(part), (double)(whole))).text

/* A value for people. */
word_t word_value(const value_t *value);
/* An instance's parameters, as "k=1 m=2". */
void prose_add_parameters(prose_t *prose, const analysis_t *analysis, const instance_t *instance);

word_t word_parallelism(const analysis_t *analysis);
const char *verdict_key(const analysis_t *analysis);
/* What comes before "::" in the name of its longest task's class, or else that whole name. */
value_t taskpool_name(const analysis_t *analysis, const taskpool_t *taskpool);
void prose_add_verdict(prose_t *prose, const analysis_t *analysis);
void prose_add_overview(prose_t *prose, const analysis_t *analysis);
void prose_add_assumptions(prose_t *prose, const analysis_t *analysis);
void prose_add_cost(prose_t *prose, const analysis_t *analysis);
void prose_add_losses(prose_t *prose, const analysis_t *analysis);

#endif
