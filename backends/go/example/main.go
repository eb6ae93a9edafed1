// This is an API with a route at each level. The script named run installs the library and serves it.
package main

import (
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"strings"

	hallmark "hallmark.example/backends/go"
)

func main() {
	audiences := os.Getenv("HALLMARK_AUDIENCE")
	client, err := hallmark.New(hallmark.Config{
		URL:        os.Getenv("HALLMARK_URL"),
		Apps:       strings.Split(strings.ReplaceAll(audiences, "test:", ""), ","),
		TestRoot:   strings.HasPrefix(audiences, "test:"),
		PrivateURL: os.Getenv("HALLMARK_PRIVATE_URL"),
		Key:        os.Getenv("HALLMARK_KEY"),
	})
	if err != nil {
		log.Fatal(err)
	}
	handler := http.HandlerFunc(answer)
	http.Handle("POST /token", hallmark.Guard(client, "token")(handler))
	http.Handle("POST /proof", hallmark.Guard(client, "proof")(handler))
	http.Handle("POST /assertion", hallmark.Guard(client, "assertion", hallmark.WithAccount(signedInAccount))(handler))
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), nil))
}

// A real API takes the account from its session, and never from a header that the client chooses.
func signedInAccount(r *http.Request) string { return r.Header.Get("Example-Account") }

func answer(w http.ResponseWriter, r *http.Request) {
	size, err := io.Copy(io.Discard, r.Body)
	if err != nil {
		http.Error(w, "The body was cut short.", http.StatusBadRequest)
		return
	}
	reply := map[string]any{"instance_id": nil, "observed": nil, "body_bytes": size}
	if verdict := hallmark.VerdictFrom(r.Context()); verdict.Valid() {
		reply["instance_id"] = verdict.InstanceID
	} else {
		reply["observed"] = verdict.Refusal.Code
	}
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(reply); err != nil {
		log.Print(err)
	}
}
