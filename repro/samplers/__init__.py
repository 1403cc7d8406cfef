"""Forward and Gibbs sampling."""
