"""Spreadsheet workbooks: .xlsx, .xls and .ods."""
