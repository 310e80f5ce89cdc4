/* PaRSEC numbers the tasks of a class as the cells of an array: an id is a constant plus a multiple
 * of each parameter. Every finished task is one equation for those factors. A task is identified
 * only if its id follows from the equations, and only while no finished task contradicts them. */
#include "tools/dbpreader/links/links.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>

enum { MAX_PARAMETERS = 20, ID = MAX_PARAMETERS + 1, NB_COLUMNS };

#define TOLERANCE 1e-7L

/* A 1 for the constant, the parameters, and in the last column the id. */
typedef struct {
    long double at[NB_COLUMNS];
} equation_t;

typedef struct numbering {
    int32_t type, taskpool;
    int nb_parameters;
    bool is_irregular;
    equation_t pivots[ID]; /* equation n is all zero, or starts with a 1 in column n */
} numbering_t;

void dbp_unfinished_start(unfinished_t *unfinished, dbp_run_t *run)
{
    *unfinished = (unfinished_t){.run = run, .awaited = PP_MAP(uint64_t, char *)};
}

void dbp_unfinished_free(unfinished_t *unfinished)
{
    char **name;
    for (size_t position = 0; (name = pp_map_next(&unfinished->awaited, &position));)
        free(*name);
    for (size_t i = 0; i < unfinished->numberings.count; i++)
        free(unfinished->numberings.items[i]);
    pp_map_free(&unfinished->awaited);
    pp_names_free(&unfinished->stems);
    pp_array_free(&unfinished->numberings);
}

bool dbp_unfinished_add_target(unfinished_t *unfinished, const char *name)
{
    bool is_new;
    char **copy =
        pp_map_put(&unfinished->awaited, &(uint64_t){pp_hash(name, strlen(name))}, &is_new);
    return copy && (!is_new || (*copy = strdup(name)));
}

/* Reads "_3_2_0". Returns the number of parameters, or -1 if the text is anything else. */
static int read_parameters(const char *text, equation_t *equation)
{
    int count = 0;
    *equation = (equation_t){{1}};
    for (char *end; *text == '_' && isdigit((unsigned char)text[1]) && count < MAX_PARAMETERS;
         text = end)
        equation->at[++count] = strtoull(text + 1, &end, 10);
    return *text ? -1 : count;
}

/* Subtracts the known equations. Returns the first column that they cannot clear, or ID. */
static int reduce(const numbering_t *numbering, equation_t *equation)
{
    for (int column = 0; column <= numbering->nb_parameters; column++) {
        long double factor = equation->at[column];
        if (fabsl(factor) < TOLERANCE)
            continue;
        if (!numbering->pivots[column].at[column])
            return column;
        for (int i = column; i < NB_COLUMNS; i++)
            equation->at[i] -= factor * numbering->pivots[column].at[i];
    }
    return ID;
}

static void add_equation(numbering_t *numbering, equation_t equation)
{
    int column = reduce(numbering, &equation);
    if (column == ID)
        numbering->is_irregular |= fabsl(equation.at[ID]) > 0.25L;
    for (int i = column; i < NB_COLUMNS && column != ID; i++)
        numbering->pivots[column].at[i] = equation.at[i] / equation.at[column];
}

/* The length of CLASS_TASKPOOL in the name of a node, or 0. */
static size_t stem_length(const dbp_run_t *run, const char *name, const dbp_task_t *task)
{
    const char *class = dbp_class_name(run->types.items[task->type].type.name);
    char taskpool[16];
    size_t length = strlen(class);
    size_t more = (size_t)snprintf(taskpool, sizeof taskpool, "_%u", (unsigned)task->taskpool);
    return strlen(name) > length && strncmp(name + length, taskpool, more) == 0 ? length + more : 0;
}

static numbering_t *numbering_of(unfinished_t *unfinished, const char *stem, size_t length,
                                 const dbp_task_t *task, int nb_parameters)
{
    int64_t index = pp_names_add(&unfinished->stems, stem, length);
    if (index < 0 || !pp_array_extend(&unfinished->numberings, (size_t)index + 1))
        return NULL;
    numbering_t **numbering = &unfinished->numberings.items[index];
    if (!*numbering && (*numbering = malloc(sizeof **numbering)))
        **numbering = (numbering_t){
            .type = task->type, .taskpool = task->taskpool, .nb_parameters = nb_parameters};
    return *numbering;
}

bool dbp_unfinished_add_node(unfinished_t *unfinished, const char *name, const dbp_task_t *task)
{
    char **awaited = pp_map_find(&unfinished->awaited, &(uint64_t){pp_hash(name, strlen(name))});
    if (awaited) {
        free(*awaited);
        pp_map_remove(&unfinished->awaited, awaited);
    }
    equation_t equation;
    size_t length = stem_length(unfinished->run, name, task);
    int count = length ? read_parameters(name + length, &equation) : -1;
    if (count < 0)
        return true;
    numbering_t *numbering = numbering_of(unfinished, name, length, task, count);
    if (!numbering)
        return false;
    numbering->is_irregular |= count != numbering->nb_parameters;
    equation.at[ID] = task->id;
    add_equation(numbering, equation);
    return true;
}

static bool keep_name(dbp_run_t *run, const dbp_task_t *task, const equation_t *parameters,
                      int count)
{
    char name[1024];
    const run_type_t *type = &run->types.items[task->type];
    int length = snprintf(name, sizeof name, "%.256s(", dbp_class_name(type->type.name));
    for (int i = 1; i <= count; i++)
        length += snprintf(name + length, sizeof name - (size_t)length, "%s%.0Lf",
                           i > 1 ? ", " : "", parameters->at[i]);
    snprintf(name + length, sizeof name - (size_t)length, ")");
    task_name_key_t key = {task->id, task->rank, task->taskpool, type->class, 0};
    const char **kept = pp_map_put(&run->unfinished, &key, NULL);
    return kept && (*kept = pp_names_keep(&run->texts, name));
}

static bool find_id(const numbering_t *known, equation_t equation, uint64_t *id)
{
    numbering_t numbering = *known;
    /* With one parameter its factor is 1, so one finished task is enough. */
    if (numbering.nb_parameters == 1)
        add_equation(&numbering, (equation_t){{[1] = 1, [ID] = 1}});
    if (numbering.is_irregular || reduce(&numbering, &equation) != ID)
        return false;
    long double rounded = 0.5L - equation.at[ID];
    *id = rounded > 0 && rounded < 0x1p63L ? (uint64_t)rounded : 0;
    return rounded > 0 && rounded < 0x1p63L;
}

int dbp_unfinished_next(unfinished_t *unfinished, size_t *position, const char **name,
                        dbp_task_t *task)
{
    char **awaited = pp_map_next(&unfinished->awaited, position);
    if (!awaited)
        return 0;
    *name = *awaited;
    for (const char *rest = *name + strlen(*name); rest > *name; rest--) {
        int64_t index = pp_names_find(&unfinished->stems, *name, (size_t)(rest - *name));
        const numbering_t *numbering = index < 0 ? NULL : unfinished->numberings.items[index];
        equation_t equation;
        if (!numbering || read_parameters(rest, &equation) != numbering->nb_parameters ||
            !find_id(numbering, equation, &task->id))
            continue;
        task->type = numbering->type;
        task->taskpool = numbering->taskpool;
        return keep_name(unfinished->run, task, &equation, numbering->nb_parameters) ? 1 : -ENOMEM;
    }
    return 1;
}

const char *dbp_unfinished_name(const dbp_run_t *run, int32_t rank, const dbp_span_t *span)
{
    task_name_key_t key = {span->id, rank, span->taskpool, run->types.items[span->type].class, 0};
    const char **name = pp_map_find(&run->unfinished, &key);
    return name ? *name : NULL;
}
