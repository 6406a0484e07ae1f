package main

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"lemon/persistence"
)

// disk appends pages to a file beside the homes, and syncs each.
func disk(l *lab) (figures, error) {
	file, err := os.Create(filepath.Join(l.scratch, "synced"))
	if err != nil {
		return nil, err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	page := bytes.Repeat([]byte("lemon..."), 512)
	_, rate, err := l.rate(1, func(int) error {
		if _, err := file.Write(page); err != nil {
			return err
		}
		return file.Sync()
	})
	return figures{"disk": rate}, err
}

// storeCycle is the least that a prompt with no daemon asks of Badger, in a warm process.
func storeCycle(l *lab) (figures, error) {
	dir, rows := filepath.Join(l.scratch, "cycled"), persistence.NewTable[string]("rows")
	defer os.RemoveAll(dir)
	median, err := l.medianOf(func() error {
		store, err := persistence.Open(dir, persistence.Options{})
		if err != nil {
			return err
		}
		for range 3 {
			err = errors.Join(err, store.Update(func(tx *persistence.Tx) error {
				rows.Put(tx, rand.Text(), answer)
				return nil
			}))
		}
		return errors.Join(err, store.Close())
	})
	return figures{"store": median}, err
}

// bareClient posts to the model the very requests that a node makes.
func bareClient(l *lab) (figures, error) {
	requests, err := l.recordSession()
	if err != nil {
		return nil, err
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: crowd}}
	defer client.CloseIdleConnections()
	taken := figures{}
	for _, connections := range []int{1, crowd} {
		_, sessions, err := l.rate(connections, func(int) error {
			for _, request := range requests {
				if err := post(client, l.model.url+"/chat/completions", request.Body); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		taken[fmt.Sprint("http-", connections)] = sessions * float64(len(requests))
	}
	return taken, nil
}

func post(client *http.Client, url string, body []byte) error {
	response, err := client.Post(url, "application/json", bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	_, err = io.Copy(io.Discard, response.Body)
	return err
}

// launch times a command that does nothing but start and exit.
func launch(l *lab) (figures, error) {
	h, err := l.newHome(l.model.url)
	if err != nil {
		return nil, err
	}
	median, err := l.medianOf(func() error {
		_, err := h.output("version")
		return err
	})
	return figures{"launch": median}, err
}
