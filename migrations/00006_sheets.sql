-- +goose Up

-- How the file of per-row work is read.
ALTER TABLE rundesk.runs ADD sheet json;
ALTER TABLE rundesk.approvals ADD sheet json;
