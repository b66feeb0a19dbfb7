"""Reading and writing the formats that users bring: documents, tables and exports."""
