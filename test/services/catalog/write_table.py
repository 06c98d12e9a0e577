"""Creates a table through the REST catalog, and prints as JSON what PyIceberg itself reads from it."""

import json
import os
import sys
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import pyarrow as pa
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import (
    DateType,
    DecimalType,
    IntegerType,
    ListType,
    LongType,
    NestedField,
    StringType,
    StructType,
    TimestamptzType,
)

START = datetime(2024, 1, 30, tzinfo=timezone.utc)
CITIES = ["Oslo", "Lima", None]

catalog = RestCatalog(
    "lake",
    uri=sys.argv[1],
    warehouse="s3://lake/",
    prefix="lake",
    **{
        "s3.endpoint": os.environ["AWS_ENDPOINT_URL"],
        "s3.region": os.environ["AWS_REGION"],
        "s3.access-key-id": os.environ["AWS_ACCESS_KEY_ID"],
        "s3.secret-access-key": os.environ["AWS_SECRET_ACCESS_KEY"],
    },
)
catalog.create_namespace("city")
table = catalog.create_table(
    "city.trips",
    Schema(
        NestedField(1, "id", IntegerType(), required=True),
        NestedField(2, "at", TimestamptzType()),
        NestedField(3, "city", StringType()),
        NestedField(4, "fare", DecimalType(9, 2)),
        NestedField(5, "driver", StructType(NestedField(7, "name", StringType()))),
        NestedField(6, "stops", ListType(8, IntegerType(), element_required=False)),
        NestedField(9, "day", DateType()),
    ),
    partition_spec=PartitionSpec(
        PartitionField(9, 1000, IdentityTransform(), "day"),
        PartitionField(3, 1001, IdentityTransform(), "city"),
    ),
)


def append(ids):
    rows = [
        {
            "id": i,
            "at": START + timedelta(hours=i, microseconds=i),
            "day": (START + timedelta(hours=i)).date(),
            "city": CITIES[i % 3],
            "fare": Decimal(i * 125) / 100,
            "price": Decimal(i * 125) / 100,
            "driver": {"name": f"driver {i % 7}", "phone": f"555-{i}"} if i % 5 else None,
            "stops": list(range(i % 4)),
        }
        for i in ids
    ]
    # Only the keys that the schema has at the time are written.
    table.append(pa.Table.from_pylist(rows, schema=table.schema().as_arrow()))


def read(**scan):
    return table.scan(**scan).to_arrow().sort_by("id").to_pylist()


def as_text(value):
    return value.strftime("%Y-%m-%dT%H:%M:%S.%fZ") if isinstance(value, datetime) else str(value)


append(range(60))
first = table.current_snapshot().snapshot_id
table.manage_snapshots().create_tag(first, "launch").commit()
table.delete("id >= 10 and id < 20")
with table.update_schema() as schema:
    schema.rename_column("fare", "price")
    schema.update_column("id", LongType())
    schema.add_column(("driver", "phone"), StringType())
append(range(60, 100))

print(
    json.dumps(
        {
            "location": table.location(),
            "metadataFile": table.metadata_location,
            "snapshots": [str(snapshot.snapshot_id) for snapshot in table.snapshots()],
            "current": read(),
            "launch": read(snapshot_id=first),
            "filtered": read(row_filter="city = 'Oslo' and day >= '2024-02-01'"),
        },
        default=as_text,
    )
)
