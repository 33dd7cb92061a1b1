"""Each way to PostgreSQL that the daemon's sandbox must leave open."""

import json

import pytest

SERVER = """
cd /etc/schedulerd
umask 077
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=scheduler \
  -keyout client.key -out client.crt
install --mode=644 client.crt /etc/postgresql/clients.crt
echo '*:*:*:scheduler:sesame' >pgpass
cat >/etc/postgresql-common/pg_service.conf <<END
[jobs]
host=localhost
user=scheduler
passfile=/etc/schedulerd/pgpass
END

cd /etc/postgresql/*/main
echo "ssl_ca_file = '/etc/postgresql/clients.crt'" >>postgresql.conf
cat >pg_hba.conf <<END
local all all peer
hostssl all all samehost cert
hostnossl all all samehost scram-sha-256
END
systemctl start postgresql
runuser --user postgres -- psql --command="create user scheduler password 'sesame'" \
  --command='create user root in role scheduler' --command='create database jobs owner scheduler'
"""
CONNECTIONS = {
    "unix-socket": "dbname=jobs",
    "service-file-and-passfile": "service=jobs dbname=jobs sslmode=disable",
    "client-certificate": ("host=127.0.0.1 dbname=jobs user=scheduler sslmode=require "
                           "sslcert=/etc/schedulerd/client.crt sslkey=/etc/schedulerd/client.key"),
}


@pytest.mark.parametrize("way", CONNECTIONS)
def test_a_cluster_job_runs(container, way):
    container.sh(SERVER)
    container.write("/etc/schedulerd/schedulerd.json", json.dumps({"cluster": {"postgres": CONNECTIONS[way]}}))
    container.sh("systemctl reload schedulerd")
    container.save_job("shared", cron="* * * * * *", scope="cluster", zone="UTC", timeout="1m", command="true")
    container.wait_for_outcome("shared", "succeeded")
    assert "jobs" in container.sh("runuser --user postgres -- psql --command='select datname from pg_stat_activity'")
