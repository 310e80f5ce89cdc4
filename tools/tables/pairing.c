/* Pairs the places of two runs, and then their types, waits and findings.
 *
 * The user has edited the program between the runs, so lines have moved. The places whose names
 * differ only in their line or offset keep their order, and are aligned as two sequences. */
#include "base/containers/names.h"
#include "tools/tables/fail.h"
#include "tools/tables/report.h"

#include <ctype.h>
#include <math.h>

/* Longer sequences are only paired where their names are equal. */
enum { MAX_ALIGNED_PAIRS = 1 << 18 };

/* A finding has changed if one side is less than this part of the other. */
#define UNCHANGED 0.8

/* A name that ends in "(file.c:12)", "(app+0x1a40)" or "+0x1a40", cut before that number. */
typedef struct {
    int length;       /* of the stem; of the whole name if it has no such end */
    int64_t position; /* or 0 */
} split_name_t;

static split_name_t split_name(const char *name)
{
    size_t length = strlen(name);
    bool is_enclosed = length && name[length - 1] == ')';
    const char *end = name + length - is_enclosed, *line = end, *offset = end;
    while (line > name && isdigit((unsigned char)line[-1]))
        line--;
    while (offset > name && isxdigit((unsigned char)offset[-1]))
        offset--;
    if (is_enclosed && line < end && line > name && line[-1] == ':')
        return (split_name_t){(int)(line - name), strtoll(line, NULL, 10)};
    if (offset < end && offset - name >= 3 && memcmp(offset - 3, "+0x", 3) == 0)
        return (split_name_t){(int)(offset - name), strtoll(offset, NULL, 16)};
    return (split_name_t){(int)length, 0};
}

static const place_t *place_in(const comparison_t *comparison, int side, uint32_t place)
{
    return &comparison->runs[side]->tally.places.items[place];
}

static const dbp_type_t *type_in(const comparison_t *comparison, int side, uint32_t place)
{
    return type_of_place(&comparison->runs[side]->tally, place);
}

/* The name that says where a place is: its site, or else its type's. */
static const char *location_of(const comparison_t *comparison, int side, uint32_t place)
{
    uint32_t site = place_in(comparison, side, place)->site;
    return site == NONE ? type_in(comparison, side, place)->name
                        : dbp_run_string(comparison->runs[side]->run, site);
}

/* The same without the word that a team's constructs start with, so "function (file.c:12)". */
static const char *function_of(const comparison_t *comparison, int side, uint32_t place)
{
    const char *name = location_of(comparison, side, place), *blank = strchr(name, ' ');
    unsigned kind = kind_of(type_in(comparison, side, place));
    bool is_construct = kind >= PARSEC_PROF_KIND_MEMBER && kind <= PARSEC_PROF_KIND_SECTION;
    return is_construct && blank && place_in(comparison, side, place)->site == NONE ? blank + 1
                                                                                    : name;
}

static bool has_same_stem(const char *first, const char *second)
{
    int length = split_name(first).length;
    return length == split_name(second).length && memcmp(first, second, (size_t)length) == 0;
}

/* ---- Aligning ---- */

typedef struct {
    int64_t stem, function; /* numbers of texts */
    int64_t position, time;
    uint64_t count;
    uint32_t place;
    int side;
} entry_t;

/* The entries of one stem, in each run. */
typedef struct {
    const entry_t *entries[2];
    size_t counts[2];
} sequences_t;

typedef struct {
    int64_t function, lines;
} shift_t;

typedef struct {
    comparison_t *comparison;
    pp_names_t texts;
    PP_ARRAY(entry_t) entries;
    pp_map_t votes; /* for each shift, how many pairs of entries would have it */
} aligner_t;

static int64_t number_of_stem(aligner_t *aligner, const char *prefix, const char *name)
{
    char *text = format_text("%s\n%.*s", prefix, split_name(name).length, name);
    int64_t number = pp_names_add(&aligner->texts, text, strlen(text));
    need_memory(number >= 0);
    free(text);
    return number;
}

static void add_entry(aligner_t *aligner, int side, uint32_t number)
{
    const comparison_t *comparison = aligner->comparison;
    const place_t *place = place_in(comparison, side, number);
    const type_figures_t *figures = &comparison->runs[side]->tally.types.items[place->type];
    const char *name = location_of(comparison, side, number);
    bool is_type = place->site == NONE;
    entry_t entry = {number_of_stem(aligner, is_type ? "" : figures->type->name, name),
                     number_of_stem(aligner, "", function_of(comparison, side, number)),
                     split_name(name).position,
                     is_type ? figures->durations.total : 0,
                     is_type ? figures->durations.count : place->count,
                     number,
                     side};
    need_memory(pp_array_add(&aligner->entries, entry));
}

/* A name can have several definitions in a run, and then the longest comes first. */
static int compare_entries(const void *first, const void *second)
{
    const entry_t *a = first, *b = second;
    int order = a->stem != b->stem ? PP_COMPARE(a->stem, b->stem) : PP_COMPARE(a->side, b->side);
    order = order ? order : PP_COMPARE(a->position, b->position);
    order = order ? order : PP_COMPARE(b->time, a->time);
    return order ? order : PP_COMPARE(a->place, b->place);
}

static bool next_sequences(const aligner_t *aligner, size_t *position, sequences_t *sequences)
{
    if (*position == aligner->entries.count)
        return false;
    const entry_t *first = &aligner->entries.items[*position];
    *sequences = (sequences_t){0};
    for (; *position < aligner->entries.count &&
           aligner->entries.items[*position].stem == first->stem;
         ++*position)
        sequences->counts[aligner->entries.items[*position].side]++;
    sequences->entries[0] = first;
    sequences->entries[1] = first + sequences->counts[0];
    return true;
}

static bool is_alignable(const sequences_t *sequences)
{
    return sequences->counts[0] * sequences->counts[1] <= MAX_ALIGNED_PAIRS;
}

static shift_t shift_between(const entry_t *a, const entry_t *b)
{
    return (shift_t){a->function, b->position - a->position};
}

static void vote(aligner_t *aligner, const sequences_t *sequences)
{
    for (size_t i = 0; i < sequences->counts[0]; i++)
        for (size_t k = 0; k < sequences->counts[1]; k++) {
            shift_t shift = shift_between(&sequences->entries[0][i], &sequences->entries[1][k]);
            uint32_t *votes = pp_map_put(&aligner->votes, &shift, NULL);
            need_memory(votes);
            ++*votes;
        }
}

/* Two pairs that have moved outweigh one of equal lines, which can be a coincidence. Beyond that, a
 * pair is likelier if it ran as often, if its function's other places moved as far, and if it took
 * about as long. */
static double likeness(const aligner_t *aligner, const entry_t *a, const entry_t *b)
{
    shift_t shift = shift_between(a, b);
    uint32_t votes = *(const uint32_t *)pp_map_find(&aligner->votes, &shift);
    double times = ratio((double)least(a->time, b->time), (double)most(a->time, b->time));
    return 1 + 2 * (a->count == b->count) + (1 - 1.0 / votes) + 0.3 * (shift.lines == 0) +
           0.6 * times;
}

static void make_partners(comparison_t *comparison, uint32_t a, uint32_t b)
{
    comparison->partners[0][a] = b;
    comparison->partners[1][b] = a;
}

/* A cell of the table has the most likeness that the entries from its row and from its column on
 * can have, when they are paired in order. */
static void align(aligner_t *aligner, const sequences_t *sequences)
{
    const entry_t *a = sequences->entries[0], *b = sequences->entries[1];
    size_t rows = sequences->counts[0], columns = sequences->counts[1], down = columns + 1;
    double *table = allocate((rows + 1) * down, sizeof *table);
    for (size_t i = rows; i--;)
        for (size_t k = columns; k--;) {
            double *cell = &table[i * down + k];
            *cell =
                fmax(fmax(cell[down], cell[1]), cell[down + 1] + likeness(aligner, &a[i], &b[k]));
        }
    for (size_t i = 0, k = 0; i < rows && k < columns;) {
        const double *cell = &table[i * down + k];
        if (*cell == cell[down])
            i++;
        else if (*cell == cell[1])
            k++;
        else
            make_partners(aligner->comparison, a[i++].place, b[k++].place);
    }
    free(table);
}

static void pair_equal_names(aligner_t *aligner, const sequences_t *sequences)
{
    const entry_t *a = sequences->entries[0], *b = sequences->entries[1];
    for (size_t i = 0, k = 0; i < sequences->counts[0] && k < sequences->counts[1];)
        if (a[i].position < b[k].position)
            i++;
        else if (a[i].position > b[k].position)
            k++;
        else
            make_partners(aligner->comparison, a[i++].place, b[k++].place);
}

/* Types that occur and call sites get partners. Code that is named after its end goes by that. */
static void pair_places(comparison_t *comparison)
{
    aligner_t aligner = {comparison, .votes = PP_MAP(shift_t, uint32_t)};
    for (int side = 0; side < 2; side++) {
        const tally_t *tally = &comparison->runs[side]->tally;
        comparison->partners[side] = allocate(tally->places.count, sizeof(uint32_t));
        for (uint32_t i = 0; i < tally->places.count; i++) {
            const place_t *place = &tally->places.items[i];
            comparison->partners[side][i] = NONE;
            if (place->ending == NONE &&
                (place->site != NONE || tally->types.items[place->type].spans))
                add_entry(&aligner, side, i);
        }
    }
    make_partners(comparison, own_code_type(&comparison->runs[0]->tally),
                  own_code_type(&comparison->runs[1]->tally));
    pp_array_sort(&aligner.entries, compare_entries);
    sequences_t sequences;
    for (size_t position = 0; next_sequences(&aligner, &position, &sequences);)
        if (is_alignable(&sequences))
            vote(&aligner, &sequences);
    for (size_t position = 0; next_sequences(&aligner, &position, &sequences);)
        (is_alignable(&sequences) ? align : pair_equal_names)(&aligner, &sequences);
    pp_names_free(&aligner.texts);
    pp_array_free(&aligner.entries);
    pp_map_free(&aligner.votes);
}

/* ---- Types and waits ---- */

static int compare_type_pairs(const void *first, const void *second)
{
    const type_pair_t *a = first, *b = second;
    int order = PP_COMPARE(pair_is_task(b), pair_is_task(a));
    if (!order)
        order = PP_COMPARE(fabs(pair_change(b)), fabs(pair_change(a)));
    return order ? order : strcmp(pair_type(a)->type->name, pair_type(b)->type->name);
}

static void pair_types(comparison_t *comparison)
{
    for (int side = 0; side < 2; side++)
        EACH (type, comparison->runs[side]->tally.type_order) {
            uint32_t partner = comparison->partners[side][*type];
            type_pair_t pair = {0};
            pair.sides[side] = &comparison->runs[side]->tally.types.items[*type];
            if (partner != NONE && side == 1)
                continue;
            if (partner != NONE)
                pair.sides[1] = &comparison->runs[1]->tally.types.items[partner];
            need_memory(pp_array_add(&comparison->pairs, pair));
        }
    pp_array_sort(&comparison->pairs, compare_type_pairs);
}

static int compare_wait_pairs(const void *first, const void *second)
{
    const wait_pair_t *a = first, *b = second;
    int order = PP_COMPARE(llabs(wait_change(b)), llabs(wait_change(a)));
    for (int side = 0; side < 2 && !order; side++)
        order = PP_COMPARE((uintptr_t)a->sides[side], (uintptr_t)b->sides[side]);
    return order;
}

static void pair_waits(comparison_t *comparison)
{
    size_t *rows = allocate(comparison->runs[0]->tally.places.count, sizeof *rows); /* plus 1 */
    EACH (site, comparison->runs[0]->diagnosis.waits) {
        need_memory(pp_array_add(&comparison->waits, (wait_pair_t){{site, NULL}}));
        rows[site->place] = comparison->waits.count;
    }
    EACH (site, comparison->runs[1]->diagnosis.waits) {
        uint32_t partner = comparison->partners[1][site->place];
        if (partner != NONE && rows[partner])
            comparison->waits.items[rows[partner] - 1].sides[1] = site;
        else
            need_memory(pp_array_add(&comparison->waits, (wait_pair_t){{NULL, site}}));
    }
    free(rows);
    pp_array_sort(&comparison->waits, compare_wait_pairs);
}

/* ---- Findings ---- */

typedef enum { MATCH_NONE, MATCH_LOOSE, MATCH_EXACT } match_t;

/* The region around a loop or a section: the last one in its function that starts no later, or else
 * the first. NONE for any other type. */
static uint32_t region_around(const comparison_t *comparison, int side, uint32_t type)
{
    unsigned kind = kind_of(type_in(comparison, side, type));
    if (kind != PARSEC_PROF_KIND_LOOP && kind != PARSEC_PROF_KIND_SECTION)
        return NONE;
    const char *name = function_of(comparison, side, type);
    uint32_t found = NONE;
    uint64_t nearest = UINT64_MAX;
    EACH (other, comparison->runs[side]->tally.type_order) {
        const char *function = function_of(comparison, side, *other);
        if (kind_of(type_in(comparison, side, *other)) != PARSEC_PROF_KIND_MEMBER ||
            !has_same_stem(name, function))
            continue;
        int64_t lines = split_name(name).position - split_name(function).position;
        uint64_t distance = lines >= 0 ? (uint64_t)lines : (uint64_t)INT64_MAX + (uint64_t)-lines;
        if (distance < nearest) {
            nearest = distance;
            found = *other;
        }
    }
    return found;
}

/* Some loops only show in the trace with some schedules, and are otherwise a part of their region.
 */
static bool is_new_part_of(const comparison_t *comparison, int side, uint32_t type, uint32_t other)
{
    uint32_t region = region_around(comparison, side, type);
    return region != NONE && comparison->partners[side][type] == NONE &&
           comparison->partners[side][region] == other;
}

/* Code is still the same if the call at its end has been replaced by another in that function. */
static match_t match_endings(const comparison_t *comparison, uint32_t a, uint32_t b)
{
    if (a == NONE || b == NONE)
        return a == b ? MATCH_EXACT : MATCH_LOOSE;
    if (comparison->partners[0][a] == b)
        return MATCH_EXACT;
    bool is_replaced = comparison->partners[0][a] == NONE || comparison->partners[1][b] == NONE;
    return is_replaced &&
                   has_same_stem(function_of(comparison, 0, a), function_of(comparison, 1, b))
               ? MATCH_LOOSE
               : MATCH_NONE;
}

static match_t match_places(const comparison_t *comparison, uint32_t a, uint32_t b)
{
    const place_t *first = place_in(comparison, 0, a), *second = place_in(comparison, 1, b);
    if (first->site != NONE || second->site != NONE)
        return comparison->partners[0][a] == b ? MATCH_EXACT : MATCH_NONE;
    if (comparison->partners[0][first->type] == second->type)
        return match_endings(comparison, first->ending, second->ending);
    return is_new_part_of(comparison, 0, first->type, second->type) ||
                   is_new_part_of(comparison, 1, second->type, first->type)
               ? MATCH_LOOSE
               : MATCH_NONE;
}

static bool is_uneven_code(cause_t cause)
{
    return cause == CAUSE_IMBALANCE || cause == CAUSE_SERIAL;
}

/* Serial code that is divided unevenly becomes imbalance. A run has only one finding of each cause
 * that is not code or a lock, wherever it is. */
static match_t match_findings(const comparison_t *comparison, const finding_t *a,
                              const finding_t *b)
{
    if (a->cause != b->cause && !(is_uneven_code(a->cause) && is_uneven_code(b->cause)))
        return MATCH_NONE;
    if (!is_uneven_code(a->cause) && a->cause != CAUSE_CONTENTION)
        return MATCH_EXACT;
    match_t best = MATCH_NONE;
    for (uint32_t i = 0; i < a->nb_places; i++)
        for (uint32_t k = 0; k < b->nb_places; k++) {
            match_t match = match_places(comparison, a->places[i], b->places[k]);
            best = match > best ? match : best;
        }
    return best == MATCH_EXACT && a->cause != b->cause ? MATCH_LOOSE : best;
}

static finding_change_t change_of(const comparison_t *comparison, const finding_pair_t *pair)
{
    if (!pair->sides[0] || !pair->sides[1])
        return pair->sides[0] ? FINDING_GONE : FINDING_NEW;
    bool has_gains = pair->sides[0]->gain != UNKNOWN_GAIN && pair->sides[1]->gain != UNKNOWN_GAIN;
    double sizes[2];
    for (int side = 0; side < 2; side++)
        sizes[side] = has_gains ? (double)pair->sides[side]->gain
                                : ratio((double)pair->sides[side]->lost,
                                        comparison->runs[side]->workers.count);
    if (sizes[1] < UNCHANGED * sizes[0])
        return FINDING_SMALLER;
    return sizes[0] < UNCHANGED * sizes[1] ? FINDING_LARGER : FINDING_UNCHANGED;
}

/* Gives the finding of B to the first of A's that is left and matches it so well. */
static bool join_finding(comparison_t *comparison, const finding_t *finding, match_t match)
{
    for (size_t i = 0; i < comparison->runs[0]->diagnosis.findings.count; i++) {
        finding_pair_t *pair = &comparison->findings.items[i];
        if (!pair->sides[1] && match_findings(comparison, pair->sides[0], finding) == match) {
            pair->sides[1] = finding;
            return true;
        }
    }
    return false;
}

static void pair_findings(comparison_t *comparison)
{
    const diagnosis_t *second = &comparison->runs[1]->diagnosis;
    bool *is_joined = allocate(second->findings.count, sizeof *is_joined);
    EACH (finding, comparison->runs[0]->diagnosis.findings)
        need_memory(pp_array_add(&comparison->findings,
                                 (finding_pair_t){{finding, NULL}, .cause = finding->cause}));
    for (size_t i = 0; i < second->findings.count; i++)
        is_joined[i] = join_finding(comparison, &second->findings.items[i], MATCH_EXACT);
    for (size_t i = 0; i < second->findings.count; i++) {
        const finding_t *finding = &second->findings.items[i];
        if (!is_joined[i] && !join_finding(comparison, finding, MATCH_LOOSE))
            need_memory(pp_array_add(&comparison->findings,
                                     (finding_pair_t){{NULL, finding}, .cause = finding->cause}));
    }
    for (size_t i = 0; i < comparison->findings.count; i++)
        comparison->findings.items[i].change =
            change_of(comparison, &comparison->findings.items[i]);
    free(is_joined);
}

void comparison_pair(comparison_t *comparison)
{
    pair_places(comparison);
    pair_types(comparison);
    pair_waits(comparison);
    pair_findings(comparison);
}

void comparison_free(comparison_t *comparison)
{
    free(comparison->partners[0]);
    free(comparison->partners[1]);
    pp_array_free(&comparison->pairs);
    pp_array_free(&comparison->waits);
    pp_array_free(&comparison->findings);
}
