"""Usage: data_frames.py CHECK FOLDER COMMAND...

Has pandas, Polars or fastparquet write a file, converts it with the command, and fails unless they read the same back.
"""

import os
import subprocess
import sys

import fastparquet
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.ipc
import pyarrow.parquet as pq
from pandas.testing import assert_frame_equal
from polars.testing import assert_frame_equal as assert_polars_equal

ROWS = 9000
N = np.arange(ROWS)
USERS = [f"user-{i * 7 % 3000}" for i in range(ROWS)]


def convert(source, target, *flags):
    subprocess.run([*sys.argv[3:], "convert", source, target, "--force", "--quiet", *flags], check=True)
    return target


def read_arrow(path):
    table = (pa.ipc.open_file if path.endswith(".arrow") else pa.ipc.open_stream)(path).read_all()
    table.validate(full=True)
    return table


def frame():
    return pd.DataFrame(
        {
            "n": N,
            "user": pd.Categorical(USERS),
            "size": pd.Categorical(["L", "S", None] * (ROWS // 3), ["S", "M", "L"], ordered=True),
            "wait": pd.to_timedelta(N, unit="ms").as_unit("ms"),
            "at": pd.date_range("2024-03-30", periods=ROWS, freq="min", tz="Europe/Paris", unit="us"),
            "month": pd.period_range("2000-01", periods=ROWS, freq="M"),
            "span": pd.interval_range(0, ROWS),
            "maybe": pd.array([1, None, 3] * (ROWS // 3), "Int16"),
            "text": USERS,
        }
    )


def pandas_copy():
    expected = frame().set_index("text")
    expected.to_parquet("in.parquet", row_group_size=4000)
    for flags in [], ["--row-group-rows", "1000"], ["--parquet-encoding", "smallest"]:
        copy = convert("in.parquet", "out.parquet", *flags)
        assert_frame_equal(pd.read_parquet(copy), expected)
        assert pq.read_schema(copy) == pq.read_schema("in.parquet")
        assert_polars_equal(pl.read_parquet(copy), pl.read_parquet("in.parquet"))


def pandas_part():
    frame().to_parquet("in.parquet")
    names = ["size", "maybe", "at", "wait", "month"]
    copy = convert("in.parquet", "out.parquet", "--columns", ",".join(names), "--where", "n >= 8998")
    expected = frame()[names][8998:].reset_index(drop=True).assign(size=pd.Categorical(["S", None]))
    assert_frame_equal(pd.read_parquet(copy), expected)
    copy = convert("in.parquet", "out.parquet", "--columns", "span.left,user", "--limit", "2")
    assert pq.read_table(copy).to_pylist() == [{"span": {"left": i}, "user": USERS[i]} for i in range(2)]
    assert list(pd.read_parquet(copy)["user"].cat.categories) == USERS[:2]


def pandas_folder():
    expected = frame().set_index("text")
    os.mkdir("parts")
    for i in range(90):
        part = expected[100 * i : 100 * i + 100]
        part.assign(user=part["user"].cat.remove_unused_categories()).to_parquet(f"parts/{i:02}.parquet")
    copy = convert("parts", "out.parquet", "--row-group-rows", "4000")
    assert_frame_equal(pd.read_parquet(copy), expected, check_categorical=False)
    assert list(pd.read_parquet(copy)["size"].cat.categories) == ["S", "M", "L"]
    assert pl.read_parquet(copy)["user"].to_list() == USERS


def pandas_many_categories():
    expected = pd.DataFrame({"user": pd.Categorical([f"user-{i * 7919 % 50000}" for i in range(50000)])})
    expected.to_parquet("in.parquet")
    copy = convert("in.parquet", "out.parquet", "--row-group-rows", "500")
    assert os.path.getsize(copy) < 2 * os.path.getsize("in.parquet")
    assert_frame_equal(pd.read_parquet(copy), expected)
    for read in pl.read_parquet(copy), fastparquet.ParquetFile(copy).to_pandas():
        assert list(read["user"]) == list(expected["user"])


def pandas_arrow():
    expected = frame().drop(columns=["maybe", "text"])
    expected.to_parquet("in.parquet", row_group_size=4000)
    for target in "out.arrow", "out.arrows":
        assert_frame_equal(read_arrow(convert("in.parquet", target)).to_pandas(), expected)


def fastparquet_copy():
    # fastparquet cannot write the strings of pandas 3.
    pd.options.future.infer_string = False
    expected = frame()[["n", "user", "size"]].assign(code=pd.Categorical(N % 300))
    for engine in "fastparquet", "pyarrow":
        expected.to_parquet("in.parquet", engine=engine)
        copy = convert("in.parquet", "out.parquet", "--row-group-rows", "100")
        assert_frame_equal(fastparquet.ParquetFile(copy).to_pandas(), expected)
        assert_frame_equal(pd.read_parquet(copy).drop(columns="code"), expected.drop(columns="code"))


def polars_frame():
    return pl.DataFrame(
        {
            "user": pl.Series(USERS, dtype=pl.Categorical),
            "size": pl.Series(["L", "é", None] * (ROWS // 3), dtype=pl.Enum(["é", "M", "L"])),
            "wait": pl.Series(N).cast(pl.Duration("ns")),
            "at": pl.Series(N).cast(pl.Datetime("us", "Asia/Tokyo")),
            "pair": pl.Series(np.stack([N, N + 1], 1)),
            "tags": pl.Series([["a", "b"], [], None] * (ROWS // 3), dtype=pl.List(pl.Categorical)),
            "inner": pl.Series([{"wait": i, "text": "x"} for i in range(ROWS)]).cast(
                pl.Struct({"wait": pl.Duration("ms"), "text": pl.String})
            ),
            "bytes": [b"\xff"] * ROWS,
        }
    )


def polars_copy():
    expected = polars_frame()
    expected.write_parquet("in.parquet", row_group_size=4000)
    copy = convert("in.parquet", "out.parquet")
    assert_polars_equal(pl.read_parquet(copy), expected)
    assert pq.read_table(copy).to_pylist() == pq.read_table("in.parquet").to_pylist()
    assert_polars_equal(pl.read_ipc(convert("in.parquet", "out.arrow")), expected)
    assert_polars_equal(pl.read_ipc_stream(convert("in.parquet", "out.arrows")), expected)
    part = convert("in.parquet", "out.parquet", "--columns", "pair,size", "--offset", "8999")
    assert_polars_equal(pl.read_parquet(part), expected.select("pair", pl.col("size").cast(pl.Categorical))[8999:])

    wide = pl.DataFrame({"n": pl.Series([-(2**100)], dtype=pl.Int128)})
    wide.write_parquet("in.parquet")
    assert_polars_equal(pl.read_parquet(convert("in.parquet", "out.parquet")), wide)


def polars_folder():
    os.mkdir("parts")
    polars_frame().select("size", "pair", "wait").write_parquet("parts/a.parquet")
    other = {"size": pl.Series(["XL"], dtype=pl.Enum(["XL"])), "wait": pl.Series([2]).cast(pl.Duration("ms"))}
    pl.DataFrame(other).write_parquet("parts/b.parquet")
    last = {"size": "XL", "pair": None, "wait": pd.Timedelta(2, "ms")}
    copy = convert("parts", "out.parquet")
    assert pl.read_parquet(copy).to_dicts()[-1] == last
    assert pq.read_table(copy).to_pylist()[-1] == last
    assert pl.read_ipc(convert("parts", "out.arrow")).to_dicts()[-1] == last


def pyarrow_copy():
    types = {
        "large": (pa.large_list(pa.large_binary()), [b"x"]),
        "view": (pa.string_view(), "x"),
        "wide": (pa.decimal256(5, 2), 1),
        "narrow": (pa.decimal32(5, 2), 1),
        "waits": (pa.map_(pa.string(), pa.duration("s")), [("a", 1)]),
        "tensor": (pa.fixed_shape_tensor(pa.float32(), [2, 2]), [1, 2, 3, 4]),
        "id": (pa.uuid(), b"0123456789abcdef"),
        "json": (pa.json_(), "{}"),
        "flag": (pa.bool_(), True),
        "small": (pa.uint16(), 1),
        "single": (pa.float32(), 1.5),
        "day": (pa.date32(), 1),
        "clock": (pa.time32("ms"), 1),
        "fine": (pa.time64("ns"), 1000),
        "local": (pa.timestamp("ms"), 1),
        "fixed": (pa.binary(2), b"ab"),
        "nothing": (pa.null(), None),
        "half": (pa.float16(), np.float16(1.5)),
        "blob": (pa.dictionary(pa.int8(), pa.binary()), b"\xff"),
    }
    pq.write_table(pa.table({name: pa.array([value], kind) for name, (kind, value) in types.items()}), "in.parquet")
    copy = convert("in.parquet", "out.parquet")
    assert pq.read_schema(copy) == pq.read_schema("in.parquet")
    assert pq.read_table(copy) == pq.read_table("in.parquet")
    assert_polars_equal(pl.read_parquet(copy), pl.read_parquet("in.parquet"))
    assert read_arrow(convert("in.parquet", "out.arrow")).schema.field("tensor").type == types["tensor"][0]


os.chdir(sys.argv[2])
globals()[sys.argv[1]]()
