"""Prints what pyarrow reads from each file, in the plain forms of test/write/kinds.ts, and the filters that lose rows."""

import json
import math
import struct
import sys

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq


def plain(scalar):
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if isinstance(scalar, pa.ExtensionScalar):
        return plain(scalar.value)
    if pa.types.is_struct(kind):
        return [plain(scalar[i]) for i in range(kind.num_fields)]
    if pa.types.is_nested(kind):
        return [plain(item) for item in scalar.values]
    if pa.types.is_temporal(kind):
        return str(scalar.value)
    value = scalar.as_py()
    if pa.types.is_floating(kind):
        return "nan" if math.isnan(value) else struct.pack("<d", value).hex()
    if pa.types.is_decimal(kind):
        return str(int(format(value, "f").replace(".", "")))
    if isinstance(value, (str, bytes)):
        return (value.encode() if isinstance(value, str) else value).hex()
    return str(value).lower()


def filters_on(name, column):
    field = pc.field(name)
    # pyarrow cannot compare these.
    if isinstance(column.type, pa.BaseExtensionType) or pa.types.is_float16(column.type):
        return
    yield field.is_null()
    values = column.drop_null()
    for at in range(0, len(values), 1 + len(values) // 3):
        yield from (field == values[at], field < values[at], field >= values[at])


def report(path):
    table = pq.read_table(path, page_checksum_verification=True)
    flat = [field.name for field in table.schema if not pa.types.is_nested(field.type)]
    filters = [condition for name in flat for condition in filters_on(name, table[name])]
    return {
        "plain": [[plain(scalar) for scalar in column] for column in table.columns[1:]],
        "filters": len(filters),
        "differing": [
            str(condition)
            for condition in filters
            if pq.read_table(path, columns=["id"], filters=condition)["id"] != table.filter(condition)["id"]
        ],
    }


if __name__ == "__main__":
    json.dump(report(sys.argv[1]), sys.stdout)
