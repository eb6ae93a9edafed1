# This gives the same files and settings as `make image`. The first stage has never been run: see docs/background/not-done.md.
FROM swift:6.3-bookworm AS build
WORKDIR /source
COPY . .
# The libraries and the CA certificates are copied from this stage, so it takes Debian's security updates first.
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get upgrade -y
RUN scripts/image-layer.sh /layer.tar && mkdir /image && tar --extract --file /layer.tar --directory /image

FROM scratch
COPY --from=build /image /
# Kubernetes can enforce runAsNonRoot only for a numeric user.
USER 65532:65532
# The default data folder is a relative path, and /hallmark-data links to the volume.
WORKDIR /
ENV PATH=/usr/bin
ENV HALLMARK_LISTEN=0.0.0.0:8080 HALLMARK_PRIVATE_LISTEN=0.0.0.0:8081
# `docker stop` allows 10 seconds, which covers this and a request's deadline. DeviceCheck's calls and a database that
# hangs need longer, so run the container with --stop-timeout 60.
ENV HALLMARK_DRAIN_SECONDS=5
# SQLite needs temporary files for a large sort, and /tmp may be read-only.
ENV SQLITE_TMPDIR=/var/lib/hallmark
VOLUME /var/lib/hallmark
EXPOSE 8080
ENTRYPOINT ["hallmark"]
CMD ["serve"]
