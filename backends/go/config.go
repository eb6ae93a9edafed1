package hallmark

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

const defaultGuard = "token"

var (
	urlForm   = regexp.MustCompile(`^https?://[^\s/@?#]+(/[^\s?#]*)?$`)
	appForm   = regexp.MustCompile(`^(android:)?[\w-]+(\.[\w-]+)+$`)
	guardForm = regexp.MustCompile(`^[\w-]{1,64}$`)
	plainForm = regexp.MustCompile(`^[!-~]{1,256}$`)
)

// Config needs only URL and Apps.
type Config struct {
	// URL is the service's public URL.
	URL string
	// Apps are the App IDs that may pass.
	Apps []string
	// PrivateURL is the service's private listener. Without it, only the guard named "token" is available, and
	// revocations are not seen.
	PrivateURL string
	// Key is a backend key, for the private listener.
	Key string
	// TestRoot says whether the service runs under --test-root.
	TestRoot bool
	// ObserveByDefault names the guards that only observe until the service has listed their modes.
	ObserveByDefault []string
	// AskService names the guards whose tokens go to the service too, which then counts them and applies its policy.
	AskService []string
	// MaxStaleness is the age of the revocations at which tokens go to the service too. Zero sets no limit.
	MaxStaleness time.Duration
	// MaxBody is the size in bytes of the largest body that a proof or an assertion may sign. The default is 1 MiB.
	MaxBody int64
	// Timeout is how long a request waits for the service's verdict. The default is three seconds.
	Timeout time.Duration
}

// checked returns a copy that has the defaults, and no white space around its values.
func (c Config) checked() (Config, error) {
	c.URL = strings.TrimRight(strings.TrimSpace(c.URL), "/")
	c.PrivateURL = strings.TrimRight(strings.TrimSpace(c.PrivateURL), "/")
	c.Key = strings.TrimSpace(c.Key)
	c.Apps = trimmed(c.Apps)
	c.ObserveByDefault = trimmed(c.ObserveByDefault)
	c.AskService = trimmed(c.AskService)
	c.MaxBody = cmp.Or(c.MaxBody, 1<<20)
	c.Timeout = cmp.Or(c.Timeout, 3*time.Second)
	return c, c.validate()
}

func (c Config) validate() error {
	// The messages leave the URLs out, because they may hold a password.
	switch {
	case !isServiceURL(c.URL):
		return errors.New("URL must be like https://attest.example.com, with no user or query")
	case c.PrivateURL != "" && !isServiceURL(c.PrivateURL):
		return errors.New("PrivateURL must be like http://10.0.0.5:8081, with no user or query")
	case (c.PrivateURL == "") != (c.Key == ""):
		return errors.New("give both PrivateURL and Key, or neither")
	case c.Key != "" && !plainForm.MatchString(c.Key):
		return errors.New("the Key must be a backend key, as `hallmark keys create` prints it")
	case len(c.Apps) == 0:
		return errors.New("give at least one App ID in Apps")
	case c.MaxStaleness != 0 && c.PrivateURL == "":
		return errors.New("MaxStaleness needs PrivateURL and Key, since only they give revocations")
	case c.MaxStaleness != 0 && c.MaxStaleness < pollMaxAge:
		return errors.New("MaxStaleness must be 5 seconds or more")
	case len(c.AskService) > 0 && c.PrivateURL == "":
		return errors.New("AskService needs PrivateURL and Key")
	case c.MaxBody < 0:
		return errors.New("MaxBody must not be negative")
	case c.Timeout < time.Millisecond || c.Timeout > time.Minute:
		return errors.New("the Timeout must be from a millisecond to a minute")
	}
	for _, app := range c.Apps {
		if !appForm.MatchString(app) {
			return fmt.Errorf("the App ID %q must be like ABCDE12345.com.example.app or android:com.example.app; "+
				"for a service under a test root, set TestRoot", app)
		}
	}
	for _, name := range slices.Concat(c.ObserveByDefault, c.AskService) {
		if err := c.validateGuard(name); err != nil {
			return err
		}
	}
	return nil
}

func (c Config) validateGuard(name string) error {
	if !guardForm.MatchString(name) {
		return fmt.Errorf("%q is not a guard's name, which is 1 to 64 letters, digits, - and _", name)
	}
	if name != defaultGuard && c.PrivateURL == "" {
		return fmt.Errorf("the guard %q needs PrivateURL and Key, because only the service knows its level", name)
	}
	return nil
}

func isServiceURL(text string) bool {
	_, err := url.Parse(text)
	return err == nil && urlForm.MatchString(text)
}

func trimmed(names []string) []string {
	result := make([]string, len(names))
	for index, name := range names {
		result[index] = strings.TrimSpace(name)
	}
	return result
}
