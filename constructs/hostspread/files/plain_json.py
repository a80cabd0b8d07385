"""JSON as plain data, fast enough for plans of hundreds of megabytes."""

import json
from collections import Counter
from typing import Any

from hostspread.files.disk import FilePath, read_text
from hostspread.files.limits import MAX_JSON_BYTES
from hostspread.findings import InputError, input_error

_COMMENT_KEY = "//"  # Terraform's JSON syntax lets an object hold any number of these


def read_json(path: FilePath) -> Any:
    """Read one JSON value. A repeated key is refused, as one of its values would be lost."""
    return parse_json(read_text(path, max_bytes=MAX_JSON_BYTES), str(path))


def parse_json(text: str, file: str) -> Any:
    """Like `read_json`, for text that is already in memory. `file` names it in messages."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        mapping = dict(pairs)
        if len(mapping) < len(pairs):
            for key, count in Counter(key for key, _ in pairs).items():
                if count > 1 and key != _COMMENT_KEY:
                    summary = f"the key {key!r} appears {count} times in one object"
                    raise input_error(file, summary, "merge them into one", rule="duplicate-key")
        return mapping

    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        summary = f"not valid JSON: {error.msg}" if text.strip() else "the file is empty"
        place = f"{file}:{error.lineno}:{error.colno}"
        fix = "look just before that place: JSON takes no comment, trailing comma or code fence"
        raise input_error(place, summary, fix, rule="bad-syntax") from None
    except RecursionError:
        summary = "lists and objects are nested too deeply"
        raise input_error(file, summary, "check that it is the right file", rule="too-deep") from None
    except InputError:
        raise
    except ValueError:
        raise input_error(file, "a number has too many digits", "shorten it", rule="bad-syntax") from None
