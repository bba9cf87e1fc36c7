# Builds the sample shop. For an application of your own, change the package in the go build line.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags=-s -o /shop ./cmd/shop

FROM debian:stable-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /shop /usr/local/bin/shop
USER nobody
ENV RUNDESK_ADDR=0.0.0.0:8080 RUNDESK_LOG_FORMAT=json
EXPOSE 8080
ENTRYPOINT ["shop"]
