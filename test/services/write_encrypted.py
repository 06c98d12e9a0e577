"""Writes an encrypted file with pyarrow. Each key is stored unwrapped in its own metadata."""

import base64
import json
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pyarrow.parquet.encryption as pe


class Unwrapped(pe.KmsClient):
    def wrap_key(self, key_bytes, master_key_identifier):
        return base64.b64encode(key_bytes)


path, rows_path, encryption, options = sys.argv[1], sys.argv[2], json.loads(sys.argv[3]), json.loads(sys.argv[4])
with open(rows_path) as rows:
    table = pa.Table.from_pylist(json.load(rows))
configuration = pe.EncryptionConfiguration(
    footer_key="footer", column_keys={"own": ["name", "salary", "tags"]}, double_wrapping=False, **encryption
)
properties = pe.CryptoFactory(lambda _: Unwrapped()).file_encryption_properties(pe.KmsConnectionConfig(), configuration)
pq.write_table(
    table,
    path,
    encryption_properties=properties,
    row_group_size=60,
    write_batch_size=10,
    data_page_size=1,
    write_page_index=True,
    write_page_checksum=True,
    **options,
)
