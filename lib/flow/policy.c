#include "flow/policy.h"

const struct policy policy_of_tool = {.has_time = true};

const struct policy policy_of_library = {
    .leaves_work = true, .counts = true, .takes_portable = true};

const struct policy policy_of_layer = {.leaves_work = true,
                                       .counts = true,
                                       .answers_arguments = true,
                                       .keeps_failed_link = true,
                                       .takes_portable = true};
