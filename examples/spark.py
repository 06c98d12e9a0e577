"""Reads Parquet on Spark's executors with Marquet, and compares the result with Spark's own reading.

    spark-submit --master 'local-cluster[2,1,1024]' examples/spark.py SOURCE COLUMNS FILTER

Each machine needs `marquet` on its PATH, and must see SOURCE at the same path or URL.
"""

import os
import subprocess
import sys

from pyspark.sql import SparkSession

source, columns, condition = sys.argv[1:]
spark = SparkSession.builder.getOrCreate()


def marquet(*args, lines=()):
    done = subprocess.run(["marquet", *args], input="\n".join(lines), stdout=subprocess.PIPE, encoding="utf-8", check=True)
    return done.stdout.rstrip("\n").split("\n")


def spread(plan_flags, run_command):
    # Small tasks, so that a sample spreads too. For real work, leave out --target-bytes.
    tasks = marquet("plan", source, "--where", condition, "--target-bytes", "1000000", *plan_flags)
    # Without checkCode, Spark would take a failed task's output for complete. A pipe inherits no variables.
    return spark.sparkContext.parallelize(tasks).pipe(run_command, env={"PATH": os.environ["PATH"]}, checkCode=True)


expected = spark.read.parquet(source).where(condition).select(*columns.split(","))

lines = spread(["--columns", columns], "marquet run --share --threads 1 --format jsonl")
rows = spark.read.schema(expected.schema).option("mode", "FAILFAST").json(lines).cache()
differing = rows.exceptAll(expected).count() + expected.exceptAll(rows).count()
print(f"Marquet gave {rows.count()} rows and Spark {expected.count()}; {differing} differ")

partials = spread(["--select", "count(*)"], "marquet run --threads 1 --partials").collect()
print(f"{len(partials)} partials merge to {marquet('run', lines=partials)[0]}")
spark.stop()
sys.exit(differing > 0)
