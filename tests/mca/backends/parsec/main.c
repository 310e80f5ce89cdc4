/* Runs the scenario that its argument names. */
#include "scenarios.h"

#include <string.h>

int main(int argc, char **argv)
{
    const scenario_t *lists[] = {event_scenarios, life_scenarios};
    for (size_t i = 0; argc > 1 && i < sizeof lists / sizeof *lists; i++) {
        for (const scenario_t *scenario = lists[i]; scenario->name; scenario++) {
            if (strcmp(scenario->name, argv[1]) == 0) {
                scenario->run();
                return 0;
            }
        }
    }
    fprintf(stderr, "usage: %s SCENARIO\n", argv[0]);
    return 2;
}
