/* Task classes: what modules can learn about a task from the key of its type. */
#ifndef PP_HOOKS_CLASSES_H
#define PP_HOOKS_CLASSES_H

#include <parsec_prof/module.h>

/* These two are the members `find_class` and `describe_parameters` of parsec_prof_module_api_t. */
const parsec_prof_class_info_t *pp_class_find(int key);
void pp_class_describe_parameters(const parsec_prof_task_t *task, char *buffer, size_t size);

#endif
