"""The databases that SQL is written for, by sqlglot's names. Light to import."""

STANDARD = "standard"
DIALECTS = {
    STANDARD: "Standard SQL",
    "postgres": "PostgreSQL",
    "sqlite": "SQLite",
    "duckdb": "DuckDB",
    "mysql": "MySQL 8",
    "bigquery": "BigQuery",
    "snowflake": "Snowflake",
    "redshift": "Redshift",
    "databricks": "Databricks",
}
