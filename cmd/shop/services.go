package main

import (
	"os"

	"github.com/rundesk/rundesk"
	"github.com/rundesk/rundesk/s3storage"
	"github.com/rundesk/rundesk/smtpmail"
)

// addMail has notices mailed, if the environment names a server.
func addMail(config *rundesk.Config) error {
	if os.Getenv("SHOP_SMTP_URL") == "" {
		return nil
	}
	mailer, err := smtpmail.New(smtpmail.Config{URL: os.Getenv("SHOP_SMTP_URL"), From: os.Getenv("SHOP_MAIL_FROM")})
	if err != nil {
		return err
	}
	config.Mailer = mailer
	return nil
}

// addS3 keeps new files in a bucket, if the environment names one.
func addS3(config *rundesk.Config) error {
	if os.Getenv("SHOP_S3_BUCKET") == "" {
		return nil
	}
	bucket, err := s3storage.New(s3storage.Config{
		Endpoint:  os.Getenv("SHOP_S3_ENDPOINT"),
		Bucket:    os.Getenv("SHOP_S3_BUCKET"),
		Region:    os.Getenv("SHOP_S3_REGION"),
		AccessKey: os.Getenv("SHOP_S3_ACCESS_KEY"),
		SecretKey: os.Getenv("SHOP_S3_SECRET_KEY"),
	})
	if err != nil {
		return err
	}
	config.Storage = map[string]rundesk.Storage{"s3": bucket}
	config.DefaultStorage = "s3"
	return nil
}
