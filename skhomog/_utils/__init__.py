"""Seeds, threads, checks of arguments, questions to any estimator, and words for messages."""

from skhomog._utils._response import (
    RESPONSE_METHODS,
    choose_method,
    predicts_labels,
    response_scores,
)
from skhomog._utils._seeding import RandomStateLike, as_generator, seeded_clone, spawn_seeds
from skhomog._utils._steps import (
    final_model,
    frozen_steps,
    group_params,
    is_search,
    is_supervised,
    last_step,
    may_be_supervised,
    nested_parts,
)
from skhomog._utils._threads import ONE_MODEL_AT_A_TIME, map_in_threads, thread_pools
from skhomog._utils._validation import (
    as_labels,
    binary_target,
    check_count,
    check_fraction,
    check_names,
    check_option,
    check_scores,
    check_weights,
    distinct_labels,
    positive_mask,
    sample_labels,
)
from skhomog._utils._wording import (
    count_of,
    list_column_names,
    list_names,
    shorten,
    shorten_apart,
    write_column_name,
    write_shares,
    write_validity,
)
