"""Files and tables in, as bytes, cells and then links; tables and graphs out."""
