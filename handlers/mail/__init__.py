"""Mail in and out. `jobdoctor-sendmail` imports this package, so this file imports nothing."""
