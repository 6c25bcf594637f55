"""Reading and checking what comes from users. Here is what our other packages use."""

from spite_env.errors import brief, closest, errors_in, is_out_of_memory, suggestion, warn
from spite_env.inputs.checks import (
    check_choice,
    check_flag,
    check_integer,
    check_keys,
    is_integer,
    is_sequence,
    scalar,
)
from spite_env.inputs.files import (
    ENVIRONMENT,
    PathLike,
    as_path,
    check_version,
    is_plain_file,
    numbered,
    read_json,
    read_text,
    write_atomically,
    write_json,
)
from spite_env.inputs.limits import (
    MAX_ACTIONS,
    MAX_BATCH,
    MAX_BYTES,
    MAX_NESTING,
    MAX_REWARD,
    MAX_SEED,
    MAX_THREADS,
)
from spite_env.inputs.numerals import COMMA_ADVICE, as_number, as_whole_number
