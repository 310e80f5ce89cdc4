/* Runs the passes of the diagnosis in their order. */
#include "tools/analysis/diagnosis/diagnosis.h"

static void run_passes(model_t *model, waits_t *waits, predictions_t *predictions)
{
    static void (*const before_replay[])(model_t *) = {lives_find, places_find, scheduling_measure,
                                                       steps_build};
    static void (*const after_replay[])(model_t *) = {blame, causes_name, findings_list};
    for (size_t i = 0; i < sizeof before_replay / sizeof *before_replay && !model->error; i++)
        before_replay[i](model);
    if (!model->error)
        model->result->replayed = replay(model, (repair_t){0});
    for (size_t i = 0; i < sizeof after_replay / sizeof *after_replay && !model->error; i++)
        after_replay[i](model);
    if (!model->error)
        summary_make(model);
    if (!model->error && model->graph)
        predict(model, waits, predictions);
}

int diagnosis_make(model_t *model, waits_t *waits, predictions_t *predictions)
{
    const analysis_t *analysis = model->analysis;
    diagnosis_t *result = model->result;
    result->main_place = NONE;
    result->by_stream =
        allocate(&model->error, analysis->workers.streams.count, sizeof *result->by_stream);
    result->cpus_by_rank = allocate(&model->error, analysis->workers.ranks.count, sizeof(uint32_t));
    if ((model->tally->tasks || model->tally->has_own_code) && analysis->workers.count) {
        run_passes(model, waits, predictions);
    } else {
        result->bound = CAUSE_NO_TASKS;
        result->lost[CAUSE_UNEXPLAINED] = model->tally->elapsed;
    }
    free(model->lives);
    free(model->ranks);
    large_free(&model->steps);
    pp_paged_free(model->step_of);
    pp_paged_free(model->order);
    pp_map_free(&model->loads);
    pp_map_free(&model->by_rank);
    pp_map_free(&model->by_phase);
    pp_array_free(&model->sorted_loads);
    free(model->accounts);
    free(model->usages);
    return model->error;
}

void diagnosis_free(diagnosis_t *diagnosis)
{
    for (size_t i = 0; i < diagnosis->findings.count; i++)
        pp_array_free(&diagnosis->findings.items[i].ranks);
    pp_array_free(&diagnosis->findings);
    pp_array_free(&diagnosis->waits);
    pp_array_free(&diagnosis->phases);
    pp_array_free(&diagnosis->caveats);
    free(diagnosis->by_stream);
    free(diagnosis->cpus_by_rank);
}
