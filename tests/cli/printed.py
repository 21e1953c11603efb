import csv
import io


def table(text):
    return list(csv.DictReader(io.StringIO(text)))
