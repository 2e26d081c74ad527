FROM python:3.13-slim

WORKDIR /src
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --system --uid 742 --create-home dibs \
    && install --directory --owner dibs --mode 700 /var/lib/dibs

USER dibs
WORKDIR /home/dibs
ENV DIBS_DATA=/var/lib/dibs
# Postgres and Valkey go into the image, so that a container starts without the network.
RUN python -c "from app.local import postgres, valkey; postgres.postgres_programs(); valkey.valkey_programs()"

VOLUME /var/lib/dibs
EXPOSE 7420
HEALTHCHECK --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('localhost', 7420); c.request('GET', '/readyz'); exit(c.getresponse().status != 200)"]
CMD ["dibs", "up", "--host", "0.0.0.0"]
