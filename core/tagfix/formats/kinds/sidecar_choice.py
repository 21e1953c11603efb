"""Which kind of sidecar holds a folder's tags: text or JSON."""

from tagfix.collection import ReadOptions
from tagfix.formats.beside import pair
from tagfix.formats.disk import Listing
from tagfix.formats.kinds import sidecar, sidecar_json, sidecar_takeout


def sidecar_formats(images: Listing, files: Listing, options: ReadOptions, is_yolo: bool) -> list[str]:
    """One format or none. Text sidecars come first, since they are what training reads."""
    extensions = {extension.lower() for extension in sidecar.extensions_for(options.sidecar_extension)}
    has_text = any(pair(images, files, each) for each in extensions - ({".txt"} if is_yolo else set()))
    asked_for_json = sidecar_json.EXTENSION in extensions
    if options.sidecar_extension and not asked_for_json:
        return ["sidecar"] * has_text
    if (asked_for_json or not has_text) and sidecar_takeout.recognises(images, files):
        return ["takeout"]
    if sidecar_json.pair_in_eagle(images, files, ""):
        return ["eagle"]
    if asked_for_json:
        return ["json"] * has_text
    keys = [options.tags_column] if options.tags_column else sidecar_json.TAG_KEYS
    records = sidecar_json.glanced(images, files, options)
    if any(record.fields.get(key) is not None for record in records for key in keys):
        only_captions = all(sidecar_json.caption_copy(record, options.encoding) for record in records)
        if only_captions or not has_text:
            return ["json"]
    return ["sidecar"] * has_text
