# Airflow reads this file at every lookup, before the connections made in its UI. See docs/operations.md.

# polygon_default:
#   conn_type: generic
#   password: "your API key"

# smtp_default:
#   conn_type: smtp
#   host: smtp.example.com
#   port: 465
#   login: alerts@example.com
#   password: "its password"
#   extra: {from_email: alerts@example.com, disable_tls: true}

# slack_default:
#   conn_type: slackwebhook
#   password: "the webhook's whole URL"

# Airflow takes a file with no entry for an error.
unused:
  conn_type: generic
