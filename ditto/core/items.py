"""What an item of a fan-out is called, if its author does not say."""

from ditto.core.data import File, Json, as_text

_LONGEST = 64


def natural_key(item: Json, is_product: bool = False) -> str:
    """Empty if nothing about it would serve."""
    if is_product:
        parts = [natural_key(part) for part in item.values()]
        return ",".join(parts) if all(parts) else ""
    if isinstance(item, File):
        return str(item["path"])
    value = item.get("id") if isinstance(item, dict) else item
    if value is None or isinstance(value, dict | list):
        return ""
    text = as_text(value)
    return text if text.isprintable() and len(text) <= _LONGEST else ""
