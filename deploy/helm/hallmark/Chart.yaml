apiVersion: v2
name: hallmark
description: Lets a backend know that a request comes from its genuine app on a genuine phone.
type: application
version: 0.2.0
appVersion: "0.2.0"
