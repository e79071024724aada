"""What a spreadsheet does to a cell when it merely opens a CSV file and saves it. None of that is an edit."""

import datetime
import re
from contextlib import suppress

_NUMBER = re.compile(r"([-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)(%?)")
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9:]+)?")
_TIME = re.compile(r"([01][0-9]|2[0-3])(:[0-5][0-9]){1,2}")


def is_same(written: str, found: str) -> bool:
    return found == written or found in respellings(written)


def respellings(text: str) -> set[str]:
    if text.lower() in ("true", "false"):
        return {text.upper(), text.lower()}
    if number := _NUMBER.fullmatch(text):
        forms = _numbers(float(number[1]), is_percentage=bool(number[2]), is_scientific="e" in text.lower())
        return forms | {each.replace(".", ",") for each in forms}
    if date := _ISO_DATE.fullmatch(text):
        with suppress(ValueError):
            moment = datetime.datetime.fromisoformat(text)
            times = [f" {each}" for each in _times(moment.time())] if date[1] else [""]
            return {day + time for day in _days(moment) for time in times}
    if _TIME.fullmatch(text):
        return _times(datetime.time.fromisoformat(text))
    return set()


def _times(time: datetime.time) -> set[str]:
    half = "AM" if time.hour < 12 else "PM"
    forms = {f"{time:%H:%M:%S}", f"{time:%H:%M}", f"{time:%I:%M:%S} {half}", f"{time:%I:%M} {half}"}
    return forms | {each.removeprefix("0") for each in forms}


def _numbers(value: float, *, is_percentage: bool, is_scientific: bool) -> set[str]:
    if is_percentage:
        return {f"{value:.15g}%", f"{value:.2f}%"}
    forms = {f"{value:.15G}", f"{value:.10G}"} if value % 1 else {f"{value:.15G}"}  # Excel saves what fits a column
    if is_scientific:
        forms.add(f"{value:.2E}")
    if abs(value) >= 1e11:
        forms |= {re.sub(r"\.?0*E", "E", f"{value:.{digits}E}") for digits in (5, 14)}
    return forms | {re.sub(r"E([-+])([0-9]{2})$", r"E\g<1>0\2", each) for each in forms}  # LibreOffice's E+017


def _days(day: datetime.date) -> set[str]:
    pairs = [(f"{day:%d}", f"{day:%m}"), (str(day.day), str(day.month))]
    return {f"{day:%Y-%m-%d}"} | {
        mark.join((*order, year))
        for pair in pairs
        for order in (pair, pair[::-1])
        for year in (f"{day:%Y}", f"{day:%y}")
        for mark in "/.-"
    }
