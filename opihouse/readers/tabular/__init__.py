"""Split a text file, a workbook or a Parquet file into columns, whatever they are about."""
